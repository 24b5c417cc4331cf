#include "calc/functions.hpp"

#include <map>

#include "calc/functions/family.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

struct entry {
  std::string_view name;
  const function* meaning;
};

const std::map<std::string, entry>& by_lower_case_name() {
  static const std::map<std::string, entry> all = [] {
    std::map<std::string, entry> found;
    for (const auto family :
         {annuity_functions,  bond_functions,         cash_flow_functions, continuous_functions,   database_functions,
          date_functions,     depreciation_functions, discrete_functions,  integer_functions,      logic_functions,
          lookup_functions,   maths_functions,        normal_functions,    random_functions,       rank_functions,
          rounding_functions, security_functions,     shape_functions,     significance_functions, statistics_functions,
          spelling_functions, unit_functions,         workday_functions}) {
      for (const function& each : family()) {
        for (std::size_t from = 0, to = 0; to != std::string_view::npos; from = to + 1) {
          to = each.names.find(' ', from);
          const std::string_view name = each.names.substr(from, to - from);
          found.emplace(tabular::in_lower_case(name), entry{name, &each});
        }
      }
    }
    return found;
  }();
  return all;
}

}  // namespace

bool function::is_among(std::string_view others) const {
  const std::string_view own = names.substr(0, names.find(' '));
  for (std::size_t at = 0; (at = others.find(own, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + own.size();
    if ((at == 0 || others[at - 1] == ' ') && (end == others.size() || others[end] == ' ')) return true;
  }
  return false;
}

const function* function_named(std::string_view name, bool is_opendocument) {
  std::string key = tabular::in_lower_case(name);
  static const std::map<std::string, std::string> in_opendocument{{"fdist", "f.dist"},
                                                                  {"finv", "f.inv"},
                                                                  {"com.microsoft.ceiling", "ceiling.xcl"},
                                                                  {"com.microsoft.floor", "floor.xcl"}};
  if (is_opendocument && in_opendocument.contains(key)) key = in_opendocument.at(key);
  for (const std::string_view prefix : {"_xlfn.", "com.microsoft.", "legacy.", "org.openoffice.", "org.libreoffice."}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  const auto found = by_lower_case_name().find(key);
  return found == by_lower_case_name().end() ? nullptr : found->second.meaning;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  for (const auto& [key, known] : by_lower_case_name()) {
    if (key[0] >= 'a' && key[0] <= 'z') names.push_back(known.name);
  }
  return names;
}

}  // namespace calc

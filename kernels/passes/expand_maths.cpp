#include <algorithm>
#include <map>

#include "ir/builder.hpp"
#include "maths/library.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

std::uint64_t table_slot(function& kernel, std::span<const std::uint32_t> words) {
  auto& tables = kernel.tables;
  const auto found =
      std::find_if(tables.begin(), tables.end(), [&](auto table) { return table.data() == words.data(); });
  if (found != tables.end()) return static_cast<std::uint64_t>(found - tables.begin());
  tables.push_back(words);
  return tables.size() - 1;
}

/// Returns the values that the definition stores.
std::vector<id> inline_call(builder& out, const function& definition, std::array<id, 2> arguments) {
  std::vector<id> renamed(definition.size(), none);
  std::vector<id> results;
  for (id at = 0; at < definition.size(); ++at) {
    instruction in = definition[at];
    if (in.code == op::store) {
      results.push_back(renamed[in.b]);
      continue;
    }
    if (in.code == op::lookup) in.immediate = table_slot(out.result(), definition.tables[in.immediate]);
    renamed[at] = in.code == op::argument ? arguments[in.immediate] : out.copy(in, renamed);
  }
  return results;
}

}  // namespace

function expand_maths(const function& kernel) {
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  std::map<id, std::vector<id>> results_of;
  for (id at = 0; at < kernel.size(); ++at) {
    instruction in = kernel[at];
    // A sine and a cosine of one angle are one call with two results. The builder finds an equal call that is still in
    // scope, and the calls themselves end as dead code.
    const bool is_cosine = in.code == op::cos;
    if (is_cosine) in.code = op::sin;
    renamed[at] = out.copy(in, renamed);
    if (!is_library_call(in.code)) continue;
    std::vector<id>& results = results_of[renamed[at]];
    if (results.empty()) {
      results =
          inline_call(out, maths::definition(in.code, in.type), {renamed[in.a], in.b == none ? none : renamed[in.b]});
    }
    renamed[at] = results[is_cosine ? 1 : 0];
  }
  return remove_dead_code(out.finish());
}

}  // namespace yoke::ir

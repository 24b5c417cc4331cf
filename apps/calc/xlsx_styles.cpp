#include "calc/styles.hpp"

namespace calc {

std::vector<std::string> read_xlsx_styles(const archive& parts, const std::string& part) {
  constexpr std::size_t longest_code = 1024;
  std::map<std::int64_t, std::string> own_codes;
  std::vector<std::int64_t> numbers;
  parts.parse(part, {[&](const element& next) {
                if (next.name == "numFmt")
                  own_codes[next.count("numFmtId", 0)] = next["formatCode"].substr(0, longest_code);
                if (next.name == "xf") numbers.push_back(next.count("numFmtId", 0));
                return next.name == "styleSheet" || next.name == "numFmts" || next.name == "cellXfs";
              }});
  std::vector<std::string> codes;
  codes.reserve(numbers.size());
  for (const std::int64_t number : numbers) {
    const auto own = own_codes.find(number);
    codes.emplace_back(own == own_codes.end() ? built_in_code(number) : own->second);
  }
  return codes;
}

}  // namespace calc

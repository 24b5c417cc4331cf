#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tabular {

/// `?`, `NA`, `N/A`, `#N/A`, `NaN`, `null`, `<null>`, `<NA>` or `\N` in any letter case, or nothing.
bool is_missing(std::string_view text);

/// A number with `decimal` as its mark. Its thousands may be grouped by the other mark, a space or an apostrophe.
/// One that is too large for a double is infinite.
std::optional<double> parse_number(std::string_view text, char decimal);

/// With either mark.
inline bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

/// Both are for ASCII letters.
std::string in_lower_case(std::string_view text);
bool equal_but_for_case(std::string_view a, std::string_view b);

}  // namespace tabular

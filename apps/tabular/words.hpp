#pragma once

#include <string>
#include <string_view>

namespace tabular {

/// What is the same in `Süß`, `süß` and `SÜSS`.
std::string case_folded(std::string_view text);

/// The same, however their letters are composed, and with or without a spreadsheet's guard.
std::string folded(std::string_view word);

}  // namespace tabular

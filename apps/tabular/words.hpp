#pragma once

#include <string>
#include <string_view>

namespace tabular {

/// What is the same in `Süß`, `süß` and `SÜSS`, however their letters are composed.
std::string folded(std::string_view word);

}  // namespace tabular

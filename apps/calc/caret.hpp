#pragma once

#include <string>
#include <string_view>

namespace calc {

/// Two lines: the text around a byte, and a caret under it.
std::string with_caret(std::string_view text, std::size_t at);

}  // namespace calc

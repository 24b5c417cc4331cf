#pragma once

#include "find/image.hpp"

namespace find {

/// Decodes a PNG file to as many channels as `into` has, and turns it upright. Throws a std::runtime_error with the
/// name if it is damaged, which includes any wrong checksum.
void decode_png(const std::string& name, std::string_view file, image& into);

}  // namespace find

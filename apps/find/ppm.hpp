#pragma once

#include <cstdio>

#include "find/image.hpp"

namespace find {

/// Reads the next PPM or PGM image, raw or plain, and not a byte more, so that it suits a live stream. False if the
/// stream has ended before it. Throws a std::runtime_error with the name.
bool read_ppm(const std::string& name, std::FILE* stream, image& into);

}  // namespace find

#pragma once

#include <cstdint>
#include <string_view>

namespace files {

/// The number that up to eight bytes spell, the highest first.
inline std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t bits = 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<std::uint8_t>(byte);
  return bits;
}

}  // namespace files

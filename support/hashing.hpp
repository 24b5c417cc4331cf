#pragma once

#include <xxhash.h>

#include <array>
#include <cstdint>
#include <span>

namespace yoke::support {

/// Of the values' bytes, so they must have no padding.
template <class T>
std::uint64_t hash_of(std::span<const T> values, std::uint64_t seed = 0) {
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(), seed);
}

/// Adds integers to a hash.
template <class... Numbers>
void mix(std::uint64_t& hash, Numbers... numbers) {
  const std::array all{static_cast<std::uint64_t>(numbers)...};
  hash = hash_of<std::uint64_t>(all, hash);
}

}  // namespace yoke::support

#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace yoke::testing {

/// The bytes of an IDX file.
inline std::string idx_file(std::initializer_list<std::uint32_t> sizes, std::string_view elements) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes.append(elements);
}

}  // namespace yoke::testing

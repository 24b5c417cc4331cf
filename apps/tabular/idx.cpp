#include "tabular/idx.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <stdexcept>

#include "files/big_endian.hpp"
#include "files/input.hpp"

namespace tabular {
namespace {

using files::big_endian;

/// 0 if it is no type.
std::int64_t size_of(idx_type type) {
  switch (type) {
    case idx_type::u8:
    case idx_type::i8: return 1;
    case idx_type::i16: return 2;
    case idx_type::i32:
    case idx_type::f32: return 4;
    case idx_type::f64: return 8;
  }
  return 0;
}

}  // namespace

double idx_array::operator[](std::int64_t at) const {
  const std::int64_t size = size_of(type);
  const std::uint64_t bits = big_endian({elements.data() + at * size, static_cast<std::size_t>(size)});
  switch (type) {
    case idx_type::u8: return static_cast<std::uint8_t>(bits);
    case idx_type::i8: return static_cast<std::int8_t>(bits);
    case idx_type::i16: return static_cast<std::int16_t>(bits);
    case idx_type::i32: return static_cast<std::int32_t>(bits);
    case idx_type::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    default: return std::bit_cast<double>(bits);
  }
}

bool is_idx(std::string_view bytes) { return bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 && bytes[3] != 0; }

idx_array parse_idx(const std::string& name, std::string_view bytes) {
  const auto refuse = [&](std::string_view cause) { throw std::runtime_error(fmt::format("{} {}.", name, cause)); };
  if (!is_idx(bytes)) refuse("is not an IDX file");
  idx_array result{static_cast<idx_type>(bytes[2]), std::vector<std::int64_t>(static_cast<std::uint8_t>(bytes[3]))};
  std::int64_t length = size_of(result.type);
  if (length == 0)
    refuse(fmt::format("has elements of type {:#04x}, which IDX does not define", static_cast<int>(result.type)));
  bytes.remove_prefix(4);
  for (std::int64_t& size : result.sizes) {
    if (bytes.size() < 4) refuse("ends inside its header");
    size = static_cast<std::int64_t>(big_endian(bytes.substr(0, 4)));
    bytes.remove_prefix(4);
  }
  for (const std::int64_t size : result.sizes) {
    if (size == 0) refuse("holds no data");
    if (size > static_cast<std::int64_t>(files::largest_input) / length)
      refuse(fmt::format("declares {} elements, and the limit is 4 GiB", fmt::join(result.sizes, " x ")));
    length *= size;
    result.count *= size;
  }
  if (std::ssize(bytes) < length) refuse(fmt::format("ends after {} of its {} bytes of data", bytes.size(), length));
  if (std::ssize(bytes) > length) refuse(fmt::format("is longer than the {} bytes of data that it declares", length));
  result.elements = bytes;
  return result;
}

}  // namespace tabular

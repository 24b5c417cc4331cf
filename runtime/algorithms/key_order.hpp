#pragma once

// A key's rank is an unsigned number of its width that sorts as the key does: -0 with 0, and every NaN last.

#include <fmt/format.h>

#include <cstring>
#include <limits>

#include "algorithms/steps.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::runtime {

template <class Word, bool IsFloat>
struct key_order {
  using word = Word;
  static constexpr Word top_bit = Word{1} << (8 * sizeof(Word) - 1);
  static constexpr Word infinity = static_cast<Word>(sizeof(Word) == 4 ? 0x7f800000 : 0x7ff0000000000000);

  /// Of the key at that position.
  Word operator()(const std::byte* keys, std::int64_t at) const {
    Word bits;
    std::memcpy(&bits, keys + at * std::int64_t{sizeof bits}, sizeof bits);
    if constexpr (IsFloat) {
      const Word magnitude = bits & ~top_bit;
      const Word negative = Word{0} - (bits >> (8 * sizeof(Word) - 1));
      return magnitude > infinity ? ~Word{0} : top_bit + ((magnitude ^ negative) - negative);
    } else {
      return static_cast<Word>(bits ^ flipped);
    }
  }

  Word flipped = 0;
};

/// Calls `use` with the order of a type's keys.
template <class Use>
void with_key_order(ir::scalar type, const Use& use) {
  const auto integers = [&]<class Word>(Word) {
    use(key_order<Word, false>{ir::is_signed(type) ? key_order<Word, false>::top_bit : Word{0}});
  };
  if (type == ir::scalar::f32) return use(key_order<std::uint32_t, true>());
  if (type == ir::scalar::f64) return use(key_order<std::uint64_t, true>());
  if (ir::size_of(type) == 1) return integers(std::uint8_t{});
  if (ir::size_of(type) == 2) return integers(std::uint16_t{});
  ir::size_of(type) == 4 ? integers(std::uint32_t{}) : integers(std::uint64_t{});
}

/// In OpenCL C, the type `key`, which holds a key's bits, and `key rank_of(key)`.
inline std::string key_order_source(ir::scalar type) {
  const std::string top = fmt::format("{:#x}UL", std::uint64_t{1} << (ir::bits_of(type) - 1));
  const std::string rank =
      !ir::is_float(type)
          ? fmt::format("bits ^ (key){}", ir::is_signed(type) ? top : "0")
          : fmt::format("(bits & (key)~{0}) > {1} ? ~(key)0 : bits < (key){0} ? bits + (key){0} : -bits", top,
                        type == ir::scalar::f32 ? "0x7f800000U" : "0x7ff0000000000000UL");
  return fmt::format("typedef {} key;\nkey rank_of(key bits) {{ return {}; }}\n",
                     ir::opencl::type_name(ir::unsigned_of(type)), rank);
}

/// The elements as mere bits, which any device moves and ranks exactly.
inline sequence as_bits(sequence array) {
  array.type = ir::scalar::u8;
  return array;
}

}  // namespace yoke::runtime

#pragma once

// A key's rank is an unsigned number of its width that sorts as the key does: -0 with 0, and every NaN last.

#include <cstring>
#include <limits>

#include "algorithms/steps.hpp"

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
  if (ir::size_of(type) == 4) return integers(std::uint32_t{});
  integers(std::uint64_t{});
}

/// Inside a kernel: the same. It needs no floating point, so every device ranks exactly.
template <class Word>
var<Word> rank_of_key(const sequence& keys, const i64& at) {
  const ir::scalar type = ir::unsigned_of(keys.type);
  const detail::array_handle all = detail::record_array({keys.data, keys.count, ir::size_of(type), type});
  const var<Word> bits(
      detail::record_variable(detail::scalar_of<Word>(), detail::record_element(all, at.handle(), {})));
  const Word top_bit = Word{1} << (ir::bits_of(type) - 1);
  if (!ir::is_float(keys.type)) return ir::is_signed(keys.type) ? bits ^ top_bit : bits;
  return select((bits & ~top_bit) > key_order<Word, true>::infinity, ~Word{0},
                select(bits < top_bit, bits + top_bit, -bits));
}

/// Calls `use` with a number of the type in which kernels hold the keys' ranks.
template <class Use>
void with_rank_word(const sequence& keys, const Use& use) {
  if (keys.element_size == 8) return use(std::uint64_t{});
  use(std::uint32_t{});
}

}  // namespace yoke::runtime

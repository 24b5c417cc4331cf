#include "calc/search/keys.hpp"

namespace calc {

i64 flipped(const i64& bits) { return select(bits < 0, INT64_MIN - bits, bits); }

key_span key_span::of_kind(const i64& key) {
  const boolean is_truth = key == false_cell || key == true_cell;
  return {select(key < empty, -empty, select(is_truth, false_cell, first_text)),
          select(key < empty, empty - 1, select(is_truth, true_cell, first_error - 1))};
}

key_span key_span::around(const i64& key) {
  // As in `nearly_equal`: 2^-48 of a number is 16 to 31 units in its last place, but exact whole numbers stay apart.
  const i64 size = abs(key);
  const boolean is_exact = size >= std::bit_cast<cell>(0x1p48) && size < std::bit_cast<cell>(0x1p53);
  const i64 radius = select(key >= empty || is_exact, 0, 16 + ((size >> 48) & 15));
  return {key - radius, key + radius};
}

std::int64_t counted_bits::append(std::span<const std::uint8_t> bits) {
  const std::int64_t start = std::ssize(words_);
  std::int64_t ones = 0;
  for (std::size_t first = 0; first <= bits.size(); first += 32) {
    std::uint32_t word = 0;
    for (std::size_t k = 0; k < std::min<std::size_t>(32, bits.size() - first); ++k)
      word |= std::uint32_t{bits[first + k]} << k;
    words_.push_back(ones << 32 | word);
    ones += std::popcount(word);
  }
  return start;
}

i64 counted_bits::ones_before(const i64& run, const i64& position) const {
  const i64 word = reading(words_)[run + (position >> 5)];
  return (word >> 32) + popcount(word & ((i64(1) << (position & 31)) - 1));
}

i64 count_below(std::span<const std::int64_t> keys, const i64& limit) {
  if (keys.empty()) return 0;
  const yoke::view<const std::int64_t> all(keys.data(), keys.size());
  const i64 first_step = static_cast<std::int64_t>(std::bit_floor(keys.size()));
  i64 count;
  yoke::for_(0, static_cast<int>(std::bit_width(keys.size())), [&](const yoke::i32& halvings) {
    const i64 further = min(count + (first_step >> halvings), std::ssize(keys));
    count = select(all[further - 1] < limit, further, count);
  });
  return count;
}

}  // namespace calc

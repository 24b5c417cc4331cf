#include "ir/faults.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace yoke::ir {

item_numbering numbering_of(const box& range) {
  const auto bits = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
  const std::uint64_t row = bits(range.extent(column_dimension));
  const std::uint64_t plane = row * bits(range.extent(row_dimension));
  return {0 - bits(range.first[0]) * plane - bits(range.first[1]) * row - bits(range.first[2]), plane, row};
}

void fault_record::bind(const function& kernel, const box& range, const std::optional<named_items>& users,
                        std::vector<std::uint64_t>& values, std::vector<detail::memory>& arrays) {
  const scalar type = kernel.arrays.back().type;
  items_ = users.value_or(named_items{range, kernel.rank});
  is_long_ = type == scalar::u64;
  const auto last_position =
      static_cast<std::uint64_t>(std::max(range.items() * positions_per_item(kernel), items_.range.items()) - 1);
  piece_bits_ = std::min(bits_of(type) - static_cast<unsigned>(std::bit_width(last_position)), bits_of(type) - 1);

  const std::int64_t count = 1 + 2 * (63 / piece_bits_ + 1);
  std::fill_n(words_.begin(), count, ~std::uint64_t{0});
  arrays.push_back({words_.data(), count, size_of(type), type});

  const item_numbering numbering = numbering_of(range);
  values.insert(values.end(), {static_cast<std::uint64_t>(count), numbering.first, numbering.plane_step,
                               numbering.row_step, piece_bits_});
}

std::uint64_t fault_record::word(std::size_t at) const {
  if (is_long_) return words_[at];
  std::uint32_t short_word = 0;
  std::memcpy(&short_word, reinterpret_cast<const std::byte*>(words_.data()) + at * sizeof short_word,
              sizeof short_word);
  return short_word;
}

void fault_record::throw_if_any(const function& kernel, const bindings& bound, const origin& source) const {
  if (word(0) % 2 == 1) return;
  std::array<std::uint64_t, 2> numbers{};
  for (std::size_t shift = 0, at = 1; shift < 64; shift += piece_bits_) {
    for (std::uint64_t& number : numbers) number |= word(at++) % (std::uint64_t{1} << piece_bits_) << shift;
  }
  const auto [guard, element] = numbers;
  const std::vector<instruction>& accesses = kernel.guards->accesses;
  // Two reports have one position only if an algorithm's operator and its kernel both fail. They then mingle.
  fault found{accesses[guard % (1U << bounds_guards::access_bits) % accesses.size()],
              static_cast<std::int64_t>(element)};
  if (const std::uint64_t columns = guard >> bounds_guards::access_bits; columns != 0) found.columns = columns - 1;
  const auto position = static_cast<std::int64_t>(word(0) >> piece_bits_);
  if (!source.has_own_items) {
    found.item = items_.range.item_at(position / positions_per_item(kernel));
    if (const std::int64_t member = position % positions_per_item(kernel); member != 0)
      found.member = box{.last = kernel.members}.item_at(member - 1);
  } else if (found.access.c != none) {
    found.item = items_.range.item_at(position);
  }
  found.rank = items_.rank;
  throw_out_of_bounds(kernel, bound, source, found);
}

}  // namespace yoke::ir

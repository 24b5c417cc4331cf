#include "calc/search/sorted_cells.hpp"

#include <numeric>

#include "calc/search/match_tree.hpp"

namespace calc {

sorted_cells::sorted_cells(std::vector<std::int64_t> keys, bool range_moves, bool errors_stay)
    : keys_(std::move(keys)) {
  std::vector<cell> errors;
  for (std::int64_t& key : keys_) {
    if (errors_stay && key >= first_error) errors.push_back(std::exchange(key, first_error));
  }
  std::vector<std::int32_t> places(keys_.size());
  std::iota(places.begin(), places.end(), 0);
  sort_places(keys_, places);
  std::ranges::copy_backward(errors, keys_.end());
  if (!range_moves) return;

  std::vector<std::int32_t> slots(places.size());
  for (std::int32_t slot = 0; const std::int32_t place : places) slots[static_cast<std::size_t>(place)] = slot++;
  std::vector<std::int32_t> next = std::move(places);
  std::vector<std::uint8_t> level(slots.size());
  for (auto bit = std::bit_width(slots.size()); bit-- > 0; slots.swap(next)) {
    std::ranges::transform(slots, level.begin(), [&](std::int32_t slot) { return (slot >> bit) & 1; });
    runs_.push_back(bits_.append(level));
    zeros_.push_back(std::ranges::count(level, 0));
    std::array<std::size_t, 2> ends{0, static_cast<std::size_t>(zeros_.back())};
    for (std::size_t k = 0; k < slots.size(); ++k) next[ends[level[k]]++] = slots[k];
  }
}

void sorted_cells::descend(const key_span& places, const std::function<boolean(const i64&, const i64&)>& turn) const {
  i64 first = places.low;
  i64 last = places.high + 1;
  yoke::for_(0, std::ssize(runs_), [&](const i64& level) {
    const i64 ones_before = bits_.ones_before(reading(runs_)[level], first);
    const i64 ones_to_last = bits_.ones_before(reading(runs_)[level], last);
    const i64 zeros = reading(zeros_)[level];
    const boolean is_one = turn(i64(1) << (std::ssize(runs_) - 1 - level), last - ones_to_last - (first - ones_before));
    first = select(is_one, zeros + ones_before, first - ones_before);
    last = select(is_one, zeros + ones_to_last, last - ones_to_last);
  });
}

i64 sorted_cells::count_below(const key_span& places, const i64& limit) const {
  i64 slot = calc::count_below(keys_, limit);
  if (runs_.empty()) return slot;
  i64 count;
  descend(places, [&](const i64& bit, const i64& zeros) {
    const boolean is_one = (slot & bit) != 0;
    count += select(is_one, zeros, 0);
    return is_one;
  });
  return count;
}

i64 sorted_cells::key_at(const key_span& places, const i64& k) const {
  i64 slot = runs_.empty() ? k : i64(0);
  if (!runs_.empty()) {
    i64 to_skip = k;
    descend(places, [&](const i64& bit, const i64& zeros) {
      const boolean is_one = to_skip >= zeros;
      to_skip -= select(is_one, zeros, 0);
      slot += select(is_one, bit, 0);
      return is_one;
    });
  }
  return reading(keys_)[clamp(slot, 0, std::ssize(keys_) - 1)];
}

}  // namespace calc

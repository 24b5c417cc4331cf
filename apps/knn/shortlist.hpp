#pragma once

// What the searches' kernels share.

#include <array>

#include "knn/neighbours.hpp"

namespace knn {

/// A query is compared with this many known rows at once, so that each value which it loads serves them all.
inline constexpr std::int64_t group_size = 8;

using group = std::array<yoke::f32, group_size>;

/// Inside a kernel: one query's list.
class shortlist {
 public:
  /// With `is_new`, it starts empty.
  shortlist(neighbour_lists& lists, const yoke::i64& start, const yoke::boolean& is_new)
      : lists_(&lists), start_(start) {
    yoke::if_(is_new, [&] {
      yoke::for_(0, lists.length, [&](auto place) {
        distance(place) = HUGE_VALF;
        row(place) = 0;
      });
    });
    worst = distance(lists.length - 1);
  }

  /// The row must come before the last one.
  void insert(const yoke::f32& new_distance, const yoke::i32& new_row) {
    yoke::for_(lists_->length - 1, -1, -1, [&](auto place) {
      const yoke::f32 distance_before = distance(max(place - 1, 0));
      const yoke::i32 row_before = row(max(place - 1, 0));
      const auto moves_up = place > 0 && precedes(new_distance, new_row, distance_before, row_before);
      distance(place) = select(moves_up, distance_before, new_distance);
      row(place) = select(moves_up, row_before, new_row);
      yoke::if_(!moves_up, [] { yoke::break_(); });
    });
    worst = distance(lists_->length - 1);
  }

  /// For rows in any order.
  void offer(const yoke::f32& new_distance, const yoke::i32& new_row) {
    yoke::if_(precedes(new_distance, new_row, worst, row(lists_->length - 1)), [&] { insert(new_distance, new_row); });
  }

  /// For the group from `first` on, which comes after all earlier ones.
  void offer(const group& distances, const yoke::i64& first, const points& known, const points& queries,
             const yoke::i64& query, skip rule) {
    yoke::f32 least = distances[0];
    for (std::size_t k = 1; k < distances.size(); ++k) least = min(least, distances[k]);
    yoke::if_(least < worst, [&] {
      for (std::int64_t other = 0; const yoke::f32& found : distances) {
        const yoke::i64 at = first + other++;
        const auto keys = rule == skip::itself ? &points::ids : &points::labels;
        const yoke::boolean allowed =
            rule == skip::none ? yoke::boolean(true) : (known.*keys)[at] != (queries.*keys)[query];
        yoke::if_(found < worst && at < known.count && allowed, [&] { insert(found, at); });
      }
    });
  }

  yoke::f32 worst;

 private:
  static yoke::boolean precedes(const yoke::f32& a, const yoke::i32& row_of_a, const yoke::f32& b,
                                const yoke::i32& row_of_b) {
    return a < b || (a == b && row_of_a < row_of_b);
  }
  yoke::f32& distance(const yoke::i64& place) { return lists_->distances[start_ + place * block_size]; }
  yoke::i32& row(const yoke::i64& place) { return lists_->rows[start_ + place * block_size]; }

  neighbour_lists* lists_;
  yoke::i64 start_;
};

/// Calls `search(first, last)` for stretches of the known rows that stay in a core's cache while all queries pass.
template <class Search>
void for_each_stretch(const points& known, const progress& done, const Search& search) {
  constexpr std::int64_t floats_in_cache = 128 * 1024;
  const std::int64_t step = std::max<std::int64_t>(floats_in_cache / known.columns / group_size, 8) * group_size;
  for (std::int64_t first = 0; first < known.count; first += step) {
    const std::int64_t last = std::min(first + step, known.count);
    search(first, last);
    if (done) done(static_cast<double>(last) / static_cast<double>(known.count));
  }
}

}  // namespace knn

#pragma once

// What the searches' kernels share.

#include <array>

#include "knn/neighbours.hpp"

namespace knn {

/// A query is compared with this many known rows at once, so that each value which it loads serves them all.
inline constexpr std::int64_t group_size = 8;

using group = std::array<yoke::f32, group_size>;

/// Lists up to this length are kept in registers while the known rows pass.
inline constexpr std::int64_t longest_shortlist = 12;

/// Inside a kernel: which known rows a query may have as neighbours.
inline yoke::boolean is_allowed(const points& known, const yoke::i64& row, const points& queries,
                                const yoke::i64& query, skip rule) {
  const auto keys = rule == skip::itself ? &points::ids : &points::labels;
  return rule == skip::none ? yoke::boolean(true) : (known.*keys)[row] != (queries.*keys)[query];
}

/// Inside a kernel: one query's list.
class shortlist {
 public:
  /// With `is_new` it starts empty, and otherwise as it was last saved.
  shortlist(neighbour_lists& lists, const yoke::i64& start, const yoke::boolean& is_new)
      : lists_(&lists), start_(start) {
    for (std::int64_t place = 0; place < lists.length; ++place) {
      entries_.push_back({select(is_new, HUGE_VALF, lists.distances[start + place * block_size]),
                          select(is_new, 0, lists.rows[start + place * block_size])});
    }
  }

  void save() const {
    for (std::int64_t place = 0; const entry& own : entries_) {
      lists_->distances[start_ + place * block_size] = own.distance;
      lists_->rows[start_ + place++ * block_size] = own.row;
    }
  }

  [[nodiscard]] const yoke::f32& worst() const { return entries_.back().distance; }

  /// For rows in any order.
  void offer(const yoke::f32& distance, const yoke::i32& row) {
    insert({distance, row},
           [&](const entry& own) { return distance < own.distance || (distance == own.distance && row < own.row); });
  }

  /// For the group of known rows from `first` on, which comes after all earlier ones.
  void offer(const group& distances, const yoke::i64& first, const points& known, const points& queries,
             const yoke::i64& query, skip rule) {
    yoke::f32 least = distances[0];
    for (std::size_t k = 1; k < distances.size(); ++k) least = min(least, distances[k]);
    yoke::if_(least < worst(), [&] {
      for (std::int64_t other = 0; const yoke::f32& found : distances) {
        const yoke::i64 row = first + other++;
        const yoke::f32 distance =
            select((row < known.count) & is_allowed(known, row, queries, query, rule), found, HUGE_VALF);
        insert({distance, row}, [&](const entry& own) { return distance < own.distance; });
      }
    });
  }

 private:
  struct entry {
    yoke::f32 distance;
    yoke::i32 row;
  };

  /// Without branches, which would be hard to predict.
  template <class ComesBefore>
  void insert(const entry& added, const ComesBefore& comes_before) {
    entry displaced = added;
    for (entry& own : entries_) {
      const yoke::boolean moves = comes_before(own);
      const entry before = own;
      own = {select(moves, displaced.distance, own.distance), select(moves, displaced.row, own.row)};
      displaced = {select(moves, before.distance, added.distance), select(moves, before.row, added.row)};
    }
  }

  neighbour_lists* lists_;
  yoke::i64 start_;
  std::vector<entry> entries_;
};

/// Inside a kernel: the squared distances from one row of a block to the group of rows from `first` on.
inline group distances_to_group(const column_sets& sets, const yoke::i64& set, const points& own,
                                const yoke::i64& block, const yoke::i64& lane, const points& others,
                                const yoke::i64& first) {
  group distances;
  sets.for_each(set, [&](const yoke::i64& column, const auto& add) {
    const yoke::f32 value = own.at(block, lane, column);
    for (std::int64_t other = 0; yoke::f32 & distance : distances)
      add(distance, value, others.at(first / block_size, first % block_size + other++, column));
  });
  return distances;
}

/// Calls `search(first, last)` for intervals of the known rows that stay in a core's cache while all queries pass.
template <class Search>
void for_each_interval(const points& known, const progress& done, const Search& search) {
  constexpr std::int64_t floats_in_cache = 1 << 17;
  const std::int64_t step = std::max<std::int64_t>(floats_in_cache / known.columns / group_size, 8) * group_size;
  for (std::int64_t first = 0; first < known.count; first += step) {
    const std::int64_t last = std::min(first + step, known.count);
    search(first, last);
    if (done) done(static_cast<double>(last) / static_cast<double>(known.count));
  }
}

}  // namespace knn

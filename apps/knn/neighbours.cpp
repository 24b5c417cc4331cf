#include "knn/neighbours.hpp"

#include <algorithm>

#include "knn/by_products.hpp"
#include "knn/shortlist.hpp"

namespace knn {

using yoke::f32;
using yoke::i64;

progress part_of(const progress& whole, double from, double to) {
  if (!whole) return {};
  return [=](double part) { whole(from + part * (to - from)); };
}

column_sets::column_sets(const points& of) : column_sets(of, std::array{all_indices(of.is_nominal.size())}) {}

column_sets::column_sets(const points& of, std::span<const indices> chosen)
    : count(std::ssize(chosen)),
      has_nominal(std::ranges::count(of.is_nominal, true) > 0),
      width_(of.columns),
      table_(count * (width_ + 2)) {
  const auto table = table_.write_span();
  for (int* start = table.data(); const indices& columns : chosen) {
    int* next = start + 2;
    for (const int nominal : {0, 1}) {
      for (const std::size_t column : columns) {
        if (of.is_nominal[column] == (nominal == 1)) *next++ = static_cast<int>(column);
      }
      start[nominal] = static_cast<int>(next - start - 2);
    }
    start += width_ + 2;
  }
}

f32 column_sets::distance(const points& a, const i64& row_of_a, const points& b, const i64& row_of_b) const {
  f32 total;
  for_each(0, [&](const i64& column, const auto& add) { add(total, a.at(row_of_a, column), b.at(row_of_b, column)); });
  return total;
}

neighbour_lists::neighbour_lists(const points& queries, std::int64_t list_length, std::int64_t sets)
    : length(list_length),
      blocks(queries.padded_count() / block_size),
      rows(sets * blocks * length * block_size),
      distances(rows.size()) {}

void nearest(const points& known, const points& queries, const column_sets& sets, skip rule, neighbour_lists& into,
             const progress& done) {
  for_each_stretch(known, done, [&](std::int64_t first, std::int64_t last) {
    const auto search = [&](auto set, auto block, auto lane) {
      shortlist best(into, into.start<i64>(set, block, lane), first == 0);
      yoke::for_(first, last, group_size, [&](auto row) {
        group distances;
        sets.for_each(set, [&](const i64& column, const auto& add) {
          const f32 own = queries.at(block, lane, column);
          for (std::int64_t other = 0; f32 & distance : distances) add(distance, own, known.at(row + other++, column));
        });
        best.offer(distances, row, known, queries, block * block_size + lane, rule);
      });
    };
    yoke::parallel_for(yoke::range3{sets.count, queries.blocks(), block_size}, search, {.name = "neighbours"});
  });
}

neighbour_lists nearest(const points& known, const points& queries, std::int64_t length, skip rule,
                        const progress& done) {
  neighbour_lists lists(queries, length);
  if (products_pay(known, queries, length)) {
    nearest_by_products(known, queries, rule, lists, done);
  } else {
    nearest(known, queries, column_sets(known), rule, lists, done);
  }
  return lists;
}

}  // namespace knn

#include "knn/by_products.hpp"

#include <algorithm>

#include "knn/shortlist.hpp"

namespace knn {
namespace {

using yoke::f32;
using yoke::for_;
using yoke::i64;

yoke::buffer<float> squared_lengths(const points& of) {
  yoke::buffer<float> lengths(of.padded_count());
  const auto measure = [&](auto block, auto lane) {
    f32 total;
    for_(0, of.columns,
         [&](auto column) { total = fma(of.at(block, lane, column), of.at(block, lane, column), total); });
    lengths[block * block_size + lane] = total;
  };
  yoke::parallel_for(yoke::range2{of.padded_count() / block_size, block_size}, measure, {.name = "lengths"});
  return lengths;
}

/// By |x|² - 2 q·x. An item has a query in each of two blocks, so that each known value serves both.
void find_candidates(const points& known, const points& queries, skip rule, neighbour_lists& into,
                     const progress& done) {
  const yoke::buffer<float> lengths = squared_lengths(known);
  for_each_interval(known, done, [&](std::int64_t first, std::int64_t last) {
    const auto search = [&](auto pair, auto lane) {
      const std::array<i64, 2> blocks{2 * pair, 2 * pair + 1};
      std::array best{shortlist(into, into.start<i64>(0, blocks[0], lane), first == 0),
                      shortlist(into, into.start<i64>(0, blocks[1], lane), first == 0)};
      for_(first, last, group_size, [&](auto row) {
        std::array<group, 2> dots;
        for_(0, known.columns, [&](auto column) {
          const std::array own{queries.at(blocks[0], lane, column), queries.at(blocks[1], lane, column)};
          for (unsigned other = 0; other < group_size; ++other) {
            const f32 value = known.at(row + other, column);
            for (const unsigned k : {0U, 1U}) dots[k][other] = fma(own[k], value, dots[k][other]);
          }
        });
        for (const unsigned k : {0U, 1U}) {
          for (std::int64_t other = 0; f32 & dot : dots[k]) dot = fma(-2.0F, dot, lengths[row + other++]);
          best[k].offer(dots[k], row, known, queries, blocks[k] * block_size + lane, rule);
        }
      });
      for (const shortlist& own : best) own.save();
    };
    yoke::parallel_for(yoke::range2{into.blocks / 2, block_size}, search, {.name = "candidates"});
  });
}

/// Fills the lists from the candidates, and returns the queries for which that may be wrong.
indices measure_candidates(const points& known, const points& queries, const neighbour_lists& candidates,
                           neighbour_lists& into) {
  const yoke::buffer<float> lengths = squared_lengths(queries);
  // A sum of n products is off by at most about n · 2⁻²⁴ of the sum of their sizes.
  const float rounding = 1.2F * 0x1p-24F * static_cast<float>(known.columns + 4);
  yoke::buffer<int> is_proved(queries.padded_count());
  const auto measure = [&](auto block, auto lane) {
    const i64 query = block * block_size + lane;
    const i64 start = candidates.start<i64>(0, block, lane);
    shortlist best(into, into.start<i64>(0, block, lane), true);
    for_(0, candidates.length, [&](auto place) {
      const yoke::i32 row = candidates.rows[start + place * block_size];
      f32 distance;
      for_(0, known.columns, [&](auto column) {
        const f32 difference = queries.at(block, lane, column) - known.at(row, column);
        distance = fma(difference, difference, distance);
      });
      best.offer(select(candidates.distances[start + place * block_size] < HUGE_VALF, distance, HUGE_VALF), row);
    });
    best.save();
    // A row that is as near as the worst is no longer than |q| + √worst, which bounds the error of its estimate.
    const f32 reach = 2.0F * sqrt(lengths[query]) + sqrt(best.worst());
    const f32 error = rounding * (reach * reach + best.worst()) + 1e-30F;
    const f32 of_the_rest = candidates.distances[start + (candidates.length - 1) * block_size] + lengths[query];
    is_proved[query] = best.worst() + error < of_the_rest;
  };
  yoke::parallel_for(yoke::range2{queries.blocks(), block_size}, measure, {.name = "measure candidates"});
  indices doubtful = all_indices(static_cast<std::size_t>(queries.count));
  const auto proved = is_proved.read_span();
  std::erase_if(doubtful, [&](std::size_t query) { return proved[query] != 0; });
  return doubtful;
}

}  // namespace

bool products_pay(const points& known, const points& queries, std::int64_t length) {
  // Measuring a candidate costs as much as estimating some tens of rows, and two more kernels have to be compiled.
  return length <= longest_shortlist && known.columns >= 32 && known.count >= 200 * (length + 3) &&
         known.count * known.columns >= (1LL << 30) / queries.count && std::ranges::count(known.is_nominal, true) == 0;
}

void nearest_by_products(const points& known, const points& queries, skip rule, neighbour_lists& into,
                         const progress& done) {
  neighbour_lists candidates(queries, into.length + 3);
  find_candidates(known, queries, rule, candidates, done);
  const indices doubtful = measure_candidates(known, queries, candidates, into);
  if (doubtful.empty()) return;

  const points again(queries, doubtful);
  neighbour_lists found(again, into.length);
  nearest(known, again, column_sets(known), rule, found);
  const auto put_back = [&](auto place, auto k) {
    const i64 from = found.start<i64>(k) + place * block_size;
    const i64 to = into.start<i64>(yoke::view{doubtful}[k]) + place * block_size;
    yoke::disjoint(into.rows)[to] = found.rows[from];
    yoke::disjoint(into.distances)[to] = found.distances[from];
  };
  yoke::parallel_for(yoke::range2{into.length, again.count}, put_back, {.name = "put back"});
}

}  // namespace knn

#include "knn/neighbours.hpp"

#include <algorithm>

#include "knn/by_products.hpp"
#include "knn/shortlist.hpp"

namespace knn {
namespace {

using yoke::f32;
using yoke::i64;

void search_in_registers(const points& known, const points& queries, const column_sets& sets, skip rule,
                         neighbour_lists& into, const progress& done) {
  for_each_interval(known, done, [&](std::int64_t first, std::int64_t last) {
    const auto search = [&](auto set, auto block, auto lane) {
      shortlist best(into, into.start<i64>(set, block, lane), first == 0);
      yoke::for_(first, last, group_size, [&](auto row) {
        best.offer(distances_to_group(sets, set, queries, block, lane, known, row), row, known, queries,
                   block * block_size + lane, rule);
      });
      best.save();
    };
    yoke::parallel_for(yoke::range3{sets.count, queries.blocks(), block_size}, search, {.name = "neighbours"});
  });
}

/// Stores all distances of some queries at a time, and has the smallest picked.
void search_in_memory(const points& known, const points& queries, const column_sets& sets, std::int64_t set, skip rule,
                      neighbour_lists& into, const progress& done) {
  constexpr std::int64_t most_distances = 1 << 23;
  const std::int64_t width = known.blocks() * block_size;
  const std::int64_t batch =
      std::clamp<std::int64_t>(most_distances / width / block_size, 1, queries.blocks()) * block_size;
  yoke::buffer<float> distances(batch * width);
  yoke::buffer<std::int64_t> positions(batch * into.length);
  for (std::int64_t first = 0; first < queries.count; first += batch) {
    const std::int64_t count = std::min(batch, queries.blocks() * block_size - first);
    const auto measure = [&](auto block, auto part, auto lane) {
      const i64 row = block * block_size + lane;
      i64 query = part * group_size;
      for (const f32& found : distances_to_group(sets, set, known, block, lane, queries, first + query)) {
        distances[query * width + row] =
            select((row < known.count) & is_allowed(known, row, queries, first + query, rule), found, HUGE_VALF);
        query += 1;
      }
    };
    yoke::parallel_for(yoke::range3{known.blocks(), count / group_size, block_size}, measure, {.name = "distances"});
    yoke::smallest(distances, yoke::segments::rows(count, width), into.length,
                   positions.all().subview(0, static_cast<std::size_t>(count * into.length)));
    const auto list = [&](auto block, auto place, auto lane) {
      const i64 query = block * block_size + lane;
      const i64 row = positions[query * into.length + place];
      const i64 to = into.start<i64>(set, first / block_size + block, lane) + place * block_size;
      into.distances[to] = select(row < 0, HUGE_VALF, distances[query * width + row]);
      into.rows[to] = clamp(row, i64(0), i64(known.count - 1));
    };
    yoke::parallel_for(yoke::range3{count / block_size, into.length, block_size}, list, {.name = "list"});
    if (done) done(std::min(static_cast<double>(first + count) / static_cast<double>(queries.count), 1.0));
  }
}

}  // namespace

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
  if (into.length <= longest_shortlist) return search_in_registers(known, queries, sets, rule, into, done);
  for (std::int64_t set = 0; set < sets.count; ++set) search_in_memory(known, queries, sets, set, rule, into, done);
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

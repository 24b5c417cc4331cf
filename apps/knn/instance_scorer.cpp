#include "knn/instance_scorer.hpp"

namespace knn {
namespace {

using yoke::f32;
using yoke::for_;
using yoke::i32;
using yoke::i64;
using yoke::if_;

constexpr std::int64_t tile_rows = 32;
/// A walk looks whether it is over after this many steps. Lists are a multiple of it long.
constexpr std::int64_t stride = 4;

/// Long lists cost more to sort than they save, where masks cannot become very sparse.
std::int64_t length_for(const points& rows, const rule& how, std::int64_t wanted) {
  if (wanted == 0)
    wanted = std::clamp<std::int64_t>((1 << 21) / rows.count, 128, 512) + 16 * std::min<std::int64_t>(how.k, 16);
  return (std::min(wanted, rows.count - 1) + stride - 1) / stride * stride;
}

}  // namespace

instance_scorer::instance_scorer(const points& rows, const rule& how, const progress& done, std::int64_t list_length)
    : rows_(rows),
      rule_(how),
      columns_(rows),
      lists_(nearest(rows, rows, length_for(rows, how, list_length), skip::itself, done)) {}

// Neighbouring items are masks that look at the same row, so they share each distance.
void instance_scorer::search_mask(const population& masks, const i64& member, const i64& row,
                                  std::vector<i32>& nearest) const {
  std::vector<f32> distances(nearest.size(), HUGE_VALF);
  for_(0, masks.words(), [&](auto word) {
    const yoke::u32 kept = masks.word(word, member);
    if_(kept == 0U, [] { yoke::continue_(); });
    for_(0, 32, [&](auto bit) {
      const i64 other = 32 * word + bit;
      if_((kept >> bit & 1U) != 0U && other != row, [&] {
        const f32 distance = columns_.distance(rows_, row, rows_, min(other, rows_.count - 1));
        for (std::size_t place = nearest.size(); place-- > 0;) {
          const std::size_t before = place == 0 ? 0 : place - 1;
          const yoke::boolean follows = place == 0 || distances[before] <= distance;
          const yoke::boolean moves = distance < distances[place];
          nearest[place] = select(moves, select(follows, other, nearest[before]), nearest[place]);
          distances[place] = select(moves, select(follows, distance, distances[before]), distances[place]);
        }
      });
    });
  });
}

std::vector<i32> instance_scorer::walk_list(const population& masks, const i64& member, const i64& row) const {
  std::vector<i32> nearest(static_cast<std::size_t>(rule_.k));
  i32 found;
  const i64 start = lists_.start(row);
  for_(0, lists_.length, stride, [&](auto first) {
    for (std::int64_t step = 0; step < stride; ++step) {
      const i32 other = rows_.as_row(lists_.rows[start + (first + step) * block_size]);
      // Each row goes to the next free place, and stays there only if it is kept.
      for (int place = 0; i32 & own : nearest) own = select(found == place++, other, own);
      found += masks.has(member, other);
    }
    if_(found >= rule_.k, [] { yoke::break_(); });
  });
  if_(found < rule_.k, [&] { search_mask(masks, member, row, nearest); });
  return nearest;
}

void instance_scorer::operator()(population& masks, std::int64_t first) {
  const std::int64_t tiles = (rows_.count + tile_rows - 1) / tile_rows;
  const std::int64_t members = masks.count - first;
  if (std::ssize(losses_) < tiles * members) losses_ = yoke::buffer<float>(tiles * members);
  const auto walk = [&](auto tile, auto k) {
    f32 total;
    if_(masks.sizes[first + k] > rule_.k, [&] {
      for_(tile * tile_rows, min((tile + 1) * tile_rows, rows_.count), [&](auto row) {
        std::vector<f32> labels;
        for (const i32& other : walk_list(masks, first + k, row)) labels.push_back(rows_.labels[rows_.as_row(other)]);
        total += rule_.loss(rows_.labels[row], labels);
      });
    });
    losses_[tile * members + k] = total;
  };
  yoke::parallel_for(yoke::range2{tiles, members}, walk, {.name = "walk"});
  const auto add_up = [&](auto k) {
    f32 total;
    for_(0, tiles, [&](auto tile) { total += losses_[tile * members + k]; });
    masks.accuracies[first + k] =
        select(masks.sizes[first + k] > rule_.k, rule_.accuracy<f32>(total / rows_.count), 0.0F);
  };
  yoke::parallel_for(members, add_up, {.name = "accuracies"});
}

}  // namespace knn

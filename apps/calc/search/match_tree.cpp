#include "calc/search/match_tree.hpp"

#include <yoke/yoke.hpp>

namespace calc {
namespace {

std::vector<std::int64_t> gathered(const std::vector<std::int64_t>& keys, const std::vector<std::int32_t>& places) {
  std::vector<std::int64_t> found(places.size());
  std::ranges::transform(places, found.begin(), [&](std::int32_t at) { return keys[static_cast<std::size_t>(at)]; });
  return found;
}

}  // namespace

void sort_places(std::vector<std::int64_t>& keys, std::vector<std::int32_t>& places) {
  if (!std::ranges::is_sorted(keys)) yoke::sort_by_key(keys, places);
}

match_tree::match_tree(std::vector<std::vector<std::int64_t>> keys, std::vector<std::int32_t> places,
                       std::size_t equations, bool range_moves)
    : keys_(std::move(keys)), places_(std::move(places)), range_moves_(range_moves) {
  const std::size_t axes = keys_.size() + (range_moves ? 1 : 0);
  const bool is_spatial = axes > equations + 1;
  for (std::size_t axis = is_spatial ? equations : keys_.size(); axis-- > 0;) {
    std::vector<std::int64_t> sorted = gathered(keys_[axis], places_);
    sort_places(sorted, places_);
  }
  if (is_spatial) halve(places_, std::bit_ceil(places_.size()), equations, axes, equations);
  for (std::vector<std::int64_t>& axis : keys_) axis = gathered(axis, places_);
  find_bounds();
}

// Entries that agree in all equations are split along the other axes in turn, as in a k-d tree.
void match_tree::halve(std::span<std::int32_t> part, std::size_t room, std::size_t equations, std::size_t axes,
                       std::size_t turn) {
  if (part.size() <= leaf) return;
  const auto key = [&](std::size_t axis, std::int32_t place) {
    return axis < keys_.size() ? keys_[axis][static_cast<std::size_t>(place)] : place;
  };
  bool agree = true;
  for (std::size_t axis = 0; axis < equations; ++axis)
    agree = agree && key(axis, part.front()) == key(axis, part.back());
  const std::size_t half = std::min(room / 2, part.size());
  if (agree) {
    std::ranges::nth_element(part, part.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](std::int32_t place) { return std::pair(key(turn, place), place); });
  }
  for (const std::span side : {part.first(half), part.subspan(half)})
    halve(side, room / 2, equations, axes, turn + 1 < axes ? turn + 1 : equations);
}

void match_tree::find_bounds() {
  const std::int64_t entries = std::ssize(places_);
  for (std::int64_t count = (entries + leaf - 1) / leaf; count > 0; count = count == 1 ? 0 : (count + 1) / 2)
    levels_.push_back(levels_.back() + count);
  const std::size_t words = 2 * (keys_.size() + 1);
  bounds_.reserve(static_cast<std::size_t>(nodes()) * words);
  for (std::int64_t first = 0; first < entries; first += leaf) {
    const auto add = [&](const auto& axis) {
      const auto [low, high] =
          std::minmax_element(axis.begin() + first, axis.begin() + std::min(first + leaf, entries));
      bounds_.insert(bounds_.end(), {*low, *high});
    };
    for (const std::vector<std::int64_t>& axis : keys_) add(axis);
    add(places_);
  }
  for (std::size_t level = 1; level + 1 < levels_.size(); ++level) {
    for (std::int64_t left = levels_[level - 1]; left < levels_[level]; left += 2) {
      const std::int64_t right = std::min(left + 1, levels_[level] - 1);
      for (std::size_t k = 0; k < words; ++k) {
        const std::int64_t a = bounds_[static_cast<std::size_t>(left) * words + k];
        const std::int64_t b = bounds_[static_cast<std::size_t>(right) * words + k];
        bounds_.push_back(k % 2 == 0 ? std::min(a, b) : std::max(a, b));
      }
    }
  }
}

std::int64_t match_tree::bytes() const {
  return std::ssize(places_) * (4 + 8 * std::ssize(keys_)) + 8 * std::ssize(bounds_);
}

key_span match_tree::keys_under(const i64& node, std::size_t axis) const {
  const i64 at = 2 * (node * (std::ssize(keys_) + 1) + static_cast<std::int64_t>(axis));
  return {reading(bounds_)[at], reading(bounds_)[at + 1]};
}

// A node is known by its level and its first leaf, so the search needs no stack.
void match_tree::search(std::span<const test> tests, const key_span& places,
                        const std::function<void(const i64&)>& whole,
                        const std::function<void(const i64&)>& single) const {
  if (places_.empty()) return;
  const std::int64_t leaves = levels_[1];
  i64 first;
  i64 level = std::ssize(levels_) - 2;
  const auto judge = [&](const i64& node) {
    verdict found{true, whole != nullptr};
    if (range_moves_) {
      const key_span under = places_under(node);
      found = {under.high >= places.low && under.low <= places.high,
               found.all && under.low >= places.low && under.high <= places.high};
    }
    for (const test& each : tests) {
      const verdict part = each.condition.among(keys_under(node, each.axis));
      found = {found.any && part.any, found.all && part.all};
    }
    return found;
  };
  const auto scan = [&](const i64& entry) {
    boolean passes = range_moves_ ? places.holds(place_of(entry)) : boolean(true);
    for (const test& each : tests) {
      const boolean is_met = each.condition.is_met_by_key(key_of(entry, each.axis));
      passes = passes && is_met;
    }
    yoke::if_(passes, [&] { single(entry); });
  };
  const auto has_more = [&] { return first < leaves; };
  yoke::while_(has_more, [&] {
    // Each item goes on to a leaf that it must scan, so that the lanes of a vector scan theirs together.
    i64 mixed = -1;
    yoke::while_([&] { return has_more() && mixed < 0; },
                 [&] {
                   const i64 node = reading(levels_)[level] + (first >> level);
                   const verdict found = judge(node);
                   if (whole) yoke::if_(found.all, [&] { whole(node); });
                   const boolean is_mixed = found.any && !found.all;
                   const boolean descends = is_mixed && level > 0;
                   mixed = select(is_mixed && level == 0, first, -1);
                   first += select(descends, 0, i64(1) << level);
                   level = select(descends, level - 1, countr_zero(first));
                 });
    yoke::for_(max(mixed, 0) * leaf, min((mixed + 1) * leaf, std::ssize(places_)), scan);
  });
}

void match_tree::for_each_node(const std::function<void(const i64&, const key_span&)>& of_leaf,
                               const std::function<void(const i64&, const key_span&)>& of_parent) const {
  const yoke::view<const std::int64_t> starts = reading(levels_);
  yoke::for_(0, levels_[1],
             [&](const i64& node) { of_leaf(node, {node * leaf, min((node + 1) * leaf, std::ssize(places_)) - 1}); });
  yoke::for_(1, std::ssize(levels_) - 1, [&](const i64& level) {
    yoke::for_(starts[level], starts[level + 1], [&](const i64& node) {
      const i64 left = starts[level - 1] + 2 * (node - starts[level]);
      of_parent(node, {left, min(left + 1, starts[level] - 1)});
    });
  });
}

}  // namespace calc

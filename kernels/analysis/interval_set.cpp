#include "analysis/interval_set.hpp"

#include <algorithm>

namespace yoke::ir {
namespace {

interval hull_of(const strided_set& set) {
  return {static_cast<std::int64_t>(set.first), static_cast<std::int64_t>(set.end())};
}

/// Adds the set in at most `most` intervals.
void add_set(interval_set& into, const strided_set& set, wide most, bool with_gaps) {
  if (set.axes.empty()) return into.add(hull_of(set));
  const wide count = set.axes.back().count;
  if (count <= most && 8 * set.slice(0).extent() < 7 * set.axes.back().stride && !is_fine_grained(set)) {
    for (wide k = 0; k < count; ++k) add_set(into, set.slice(k), most / count, with_gaps);
  } else if (with_gaps) {
    into.add(hull_of(set));
  }
}

interval_set intervals_of(const region& sets, bool with_gaps) {
  constexpr wide most_for_a_set = 64;
  interval_set result;
  for (const strided_set& set : sets) add_set(result, set, most_for_a_set, with_gaps);
  return result;
}

}  // namespace

void interval_set::add(interval more) {
  if (more.size() <= 0) return;
  const auto from = std::partition_point(parts_.begin(), parts_.end(), [&](interval s) { return s.last < more.first; });
  auto to = from;
  for (; to != parts_.end() && to->first <= more.last; ++to)
    more = {std::min(more.first, to->first), std::max(more.last, to->last)};
  parts_.insert(parts_.erase(from, to), more);
}

void interval_set::remove(interval less) {
  if (less.size() <= 0) return;
  const auto from =
      std::partition_point(parts_.begin(), parts_.end(), [&](interval s) { return s.last <= less.first; });
  const auto to = std::partition_point(from, parts_.end(), [&](interval s) { return s.first < less.last; });
  if (from == to) return;
  const interval below{from->first, less.first};
  const interval above{less.last, std::prev(to)->last};
  parts_.erase(from, to);
  add(below);
  add(above);
}

interval_set& interval_set::operator|=(const interval_set& other) {
  if (&other == this) return *this;
  for (const interval& part : other) add(part);
  return *this;
}

interval_set& interval_set::operator-=(const interval_set& other) {
  if (&other == this) return *this = {};
  for (const interval& part : other) remove(part);
  return *this;
}

bool interval_set::overlaps(const interval_set& other) const {
  for (auto a = begin(), b = other.begin(); a != end() && b != other.end(); a->last < b->last ? ++a : ++b) {
    if (a->first < b->last && b->first < a->last) return true;
  }
  return false;
}

bool interval_set::contains(const interval_set& other) const {
  auto own = begin();
  return std::all_of(other.begin(), other.end(), [&](interval part) {
    own = std::partition_point(own, end(), [&](interval s) { return s.last < part.last; });
    return own != end() && own->first <= part.first;
  });
}

std::int64_t interval_set::total() const {
  std::int64_t sum = 0;
  for (const interval& part : parts_) sum += part.size();
  return sum;
}

interval_set intervals_around(const region& sets) { return intervals_of(sets, true); }
interval_set intervals_within(const region& sets) { return intervals_of(sets, false); }

}  // namespace yoke::ir

#include "analysis/strided_set.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace yoke::ir {
namespace {

wide outer_stride(const strided_set& set) { return set.axes.empty() ? 0 : set.axes.back().stride; }

/// Gives up, with true, when `budget` runs out.
bool may_overlap(const strided_set& a, const strided_set& b, long& budget) {
  if (a.end() <= b.first || b.end() <= a.first) return false;
  if (outer_stride(a) < outer_stride(b)) return may_overlap(b, a, budget);
  if (a.axes.empty() || --budget < 0) return true;

  const auto [stride, count] = a.axes.back();
  const strided_set inner = a.slice(0);
  // With equal strides only the distance between two slices matters, so one slice of b stands for all.
  const bool parallel = outer_stride(b) == stride;
  const strided_set other = parallel ? b.slice(0) : b;
  const wide from =
      std::max(parallel ? 1 - b.axes.back().count : 0, divide_down(other.first - inner.end(), stride) + 1);
  const wide to = std::min(count, divide_up(other.end() - inner.first, stride));
  for (wide position = from; position < to; ++position) {
    --budget;
    if (budget < 0 || may_overlap(a.slice(position), other, budget)) return true;
  }
  return false;
}

bool covers(const strided_set& outer, const strided_set& inner) {
  if (inner.first < outer.first || inner.end() > outer.end()) return false;
  if (outer.axes.empty()) return true;
  const strided_set start = outer.slice((inner.first - outer.first) / outer_stride(outer));
  return covers(start, outer_stride(inner) == outer_stride(outer) ? inner.slice(0) : inner);
}

bool same_axes(const strided_set& a, const strided_set& b, std::size_t count) {
  const auto same = [](const auto& x, const auto& y) { return x.stride == y.stride && x.count == y.count; };
  return std::equal(a.axes.begin(), a.axes.begin() + static_cast<std::ptrdiff_t>(count), b.axes.begin(), same);
}

/// Widens `a` to the union with `b`, which does not start before it, if that is a strided set.
bool join(strided_set& a, const strided_set& b) {
  if (covers(a, b)) return true;
  if (a.axes.size() != b.axes.size()) return false;
  const wide distance = b.first - a.first;
  if (same_axes(a, b, a.axes.size()) && distance <= a.run) {
    strided_set wider{a.first, std::max(a.run, distance + b.run)};
    if (!std::all_of(a.axes.begin(), a.axes.end(), [&](const auto& axis) { return wider.repeat(axis); })) return false;
    a = std::move(wider);
    return true;
  }
  if (a.axes.empty() || a.run != b.run || !same_axes(a, b, a.axes.size() - 1)) return false;
  auto& [stride, count] = a.axes.back();
  if (stride != outer_stride(b) || distance % stride != 0 || distance / stride > count) return false;
  count = std::max(count, distance / stride + b.axes.back().count);
  return true;
}

void sort_by_start(region& sets) {
  std::sort(sets.begin(), sets.end(), [](const strided_set& a, const strided_set& b) {
    return std::tuple(a.first, b.bytes()) < std::tuple(b.first, a.bytes());
  });
}

}  // namespace

wide strided_set::extent() const {
  wide sum = run;
  for (const axis& a : axes) sum += a.stride * (a.count - 1);
  return sum;
}

wide strided_set::bytes() const {
  wide product = run;
  for (const axis& a : axes) product *= a.count;
  return product;
}

strided_set strided_set::slice(wide position) const {
  return {first + position * axes.back().stride, run, {axes.begin(), axes.end() - 1}};
}

bool strided_set::repeat(const axis& along) {
  if (along.count == 1) return true;
  const wide added = along.stride * (along.count - 1);
  if (axes.empty() && along.stride <= run) {
    run += added;
  } else if (!axes.empty() && along.stride % axes.back().stride == 0 &&
             along.stride / axes.back().stride <= axes.back().count) {
    axes.back().count += added / axes.back().stride;
  } else if (along.stride >= extent()) {
    axes.push_back(along);
  } else {
    wide step = along.stride;
    for (const axis& a : axes) step = greatest_common_divisor(step, a.stride);
    const wide last_start = extent() - run + added;
    axes.clear();
    repeat({step, last_start / step + 1});
    return false;
  }
  return true;
}

void add_clipped(region& into, const strided_set& set, wide low, wide high) {
  if (low >= high || set.end() <= low || set.first >= high) return;
  if (set.axes.empty()) {
    const wide first = std::max(set.first, low);
    into.push_back({first, std::min(set.end(), high) - first});
    return;
  }
  // The slices from `from` up to `to` are whole. One on each side of them may be cut.
  const auto [stride, count] = set.axes.back();
  const wide from = std::clamp<wide>(divide_up(low - set.first, stride), 0, count);
  const wide to = std::clamp<wide>(divide_down(high - set.slice(0).end(), stride) + 1, from, count);
  if (from > 0) add_clipped(into, set.slice(from - 1), low, high);
  if (from < to) into.emplace_back(set.slice(from)).repeat({stride, to - from});
  if (to < count) add_clipped(into, set.slice(to), low, high);
}

bool may_overlap(const region& a, const region& b) {
  long budget = 200'000;
  return std::any_of(a.begin(), a.end(), [&](const strided_set& x) {
    return std::any_of(b.begin(), b.end(), [&](const strided_set& y) { return may_overlap(x, y, budget); });
  });
}

bool covers(const region& outer, const strided_set& inner) {
  return std::any_of(outer.begin(), outer.end(), [&](const strided_set& set) { return covers(set, inner); });
}

region merged(region sets) {
  constexpr std::size_t neighbours = 16;
  for (std::size_t before = 0; before != sets.size();) {
    before = sets.size();
    sort_by_start(sets);
    region fewer;
    for (strided_set& set : sets) {
      const auto oldest = fewer.rbegin() + static_cast<std::ptrdiff_t>(std::min(neighbours, fewer.size()));
      if (std::none_of(fewer.rbegin(), oldest, [&](strided_set& kept) { return join(kept, set); }))
        fewer.push_back(std::move(set));
    }
    sets = std::move(fewer);
  }
  return sets;
}

bool is_fine_grained(const strided_set& set) {
  return !set.axes.empty() && set.run < 64 && set.extent() <= 16 * set.bytes();
}

region coarsened(region sets) {
  for (strided_set& set : sets) {
    if (is_fine_grained(set)) set = {set.first, set.extent()};
  }
  sets = merged(std::move(sets));
  region result;
  for (auto from = sets.begin(), to = from; from != sets.end(); from = to) {
    wide end = from->end();
    wide bytes = 0;
    for (; to != sets.end() && to->first <= end; ++to) {
      end = std::max(end, to->end());
      bytes += to->bytes();
    }
    if (8 * bytes >= 7 * (end - from->first)) {
      result.push_back({from->first, end - from->first});
    } else {
      result.insert(result.end(), from, to);
    }
  }
  return result;
}

}  // namespace yoke::ir

#include "analysis/footprint.hpp"

#include <algorithm>

namespace yoke::ir {
namespace {

/// The bytes of an access. Those outside the array are left out, since touching them is undefined.
region bytes_of(const access& found, const detail::memory& array, bool& exact) {
  const interval elements = found.bounds.meet({0, array.count - 1});
  const wide base = address_of(array);
  const wide size = size_of(array.type);
  std::vector<access::axis> axes = found.axes;
  wide first = found.first;
  const auto huge = [](const access::axis& axis) { return axis.stride * axis.count > wide{1} << 80; };
  if (magnitude(first) > wide{1} << 80 || std::any_of(axes.begin(), axes.end(), huge)) {
    first = 0;
    axes = {{1, array.count}};
    exact = false;
  }
  std::sort(axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.stride < b.stride; });

  strided_set set{base + first * array.stride, size};
  for (const auto& [stride, count] : axes) exact = set.repeat({stride * array.stride, count}) && exact;
  region result;
  if (!elements.empty())
    add_clipped(result, set, base + elements.low * array.stride, base + elements.high * array.stride + size);
  return result;
}

void append(region& to, const region& more) { to.insert(to.end(), more.begin(), more.end()); }

}  // namespace

region group_footprint::inputs() const {
  region needed = reads;
  std::copy_if(writes.begin(), writes.end(), std::back_inserter(needed),
               [&](const strided_set& set) { return !covers(overwritten, set); });
  return coarsened(std::move(needed));
}

footprint find_footprint(const function& kernel, const outline& shape, const bindings& bound,
                         std::span<const box> chunk) {
  footprint groups(kernel.arrays.size());
  for (const box& items : chunk) {
    for (const access& found : find_accesses(kernel, shape, bound, items)) {
      if (kernel.array_of(found.at).is_private()) continue;
      const detail::memory& array = bound.arrays[kernel[found.at].immediate];
      group_footprint& group = groups[kernel.array_of(found.at).group];
      bool exact = found.certain;
      const region bytes = bytes_of(found, array, exact);
      if (kernel[found.at].code == op::load) {
        append(group.reads, bytes);
        continue;
      }
      append(group.writes, bytes);
      if (exact) append(group.overwritten, bytes);
      group.first_store = std::min(group.first_store, found.at);
      group.vouched = group.vouched && array.vouched_disjoint;
    }
  }
  for (group_footprint& group : groups) {
    for (region* sets : {&group.reads, &group.writes, &group.overwritten}) *sets = merged(std::move(*sets));
  }
  return groups;
}

std::optional<id> find_conflict(std::span<const footprint> chunks) {
  for (const footprint& writer : chunks) {
    for (const footprint& other : chunks) {
      for (std::size_t group = 0; group < writer.size() && &writer != &other; ++group) {
        const group_footprint& own = writer[group];
        if (!own.vouched &&
            (may_overlap(own.writes, other[group].writes) || may_overlap(own.writes, other[group].reads))) {
          return own.first_store;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace yoke::ir

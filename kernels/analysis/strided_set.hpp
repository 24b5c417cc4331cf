#pragma once

#include <vector>

#include "analysis/accesses.hpp"

namespace yoke::ir {

/// Runs of `run` bytes, at `first` + Σ stride × [0, count). The axes nest: each stride, from the first, is at least
/// the extent of what lies inside it, so no two runs overlap.
struct strided_set {
  using axis = access::axis;

  wide first = 0;
  wide run = 0;
  std::vector<axis> axes{};

  /// From the first byte to the end of the last.
  [[nodiscard]] wide extent() const;
  [[nodiscard]] wide end() const { return first + extent(); }
  [[nodiscard]] wide bytes() const;
  /// What the outermost axis repeats, at its `position`.
  [[nodiscard]] strided_set slice(wide position) const;

  /// Repeats the set along one more axis, whose stride is at least the others'. Returns false if bytes had to be added
  /// to keep the axes nested.
  bool repeat(const axis& along);
};

/// A union of sets, which may overlap.
using region = std::vector<strided_set>;

/// Adds the bytes of `set` from `low` up to `high`.
void add_clipped(region& into, const strided_set& set, wide low, wide high);

/// False only if the two share no byte.
bool may_overlap(const region& a, const region& b);

/// True only if every byte of `inner` is in `outer`.
bool covers(const region& outer, const strided_set& inner);

/// The same bytes in as few sets as simple joins give.
region merged(region sets);

/// At least the same bytes, where a crowd of sets or of short runs is replaced by the interval that holds them.
region coarsened(region sets);

/// Whether copying the set run by run would cost more than copying the interval that holds it.
bool is_fine_grained(const strided_set& set);

}  // namespace yoke::ir

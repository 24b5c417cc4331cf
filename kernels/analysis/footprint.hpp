#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/interval_set.hpp"

namespace yoke::ir {

/// What a chunk touches of one alias set of arrays, as addresses in the host's memory.
struct alias_footprint {
  region reads;
  region writes;       ///< What it may write.
  region overwritten;  ///< What it is certain to write.
  /// The part of `writes` that is not of an accumulator or a yoke::disjoint view, by store and as a whole.
  std::map<id, region> unvouched_stores;
  region unvouched;
  /// Some store of the kernel goes through such a view, so other chunks may write among these regions.
  bool vouched = false;
  op accumulates = op::nothing;  ///< As in array_info.

  /// A red-black sweep's `writes` hold both colours, since whole rows move faster than every other element. These are
  /// `reads` and `unvouched` without the elements of the wrong colour. They decide conflicts, and nothing else.
  struct colouring {
    region reads;
    region unvouched;
  };
  std::optional<colouring> by_colour{};

  /// What a device must be given: the reads, and whatever might be written but might also have to keep its value.
  [[nodiscard]] region inputs() const;
  /// From the first byte that it touches to the last.
  [[nodiscard]] interval hull() const;
};

/// By alias set; the entries of other arrays are empty.
using footprint = std::vector<alias_footprint>;

footprint find_footprint(const function& kernel, const outline& shape, const bindings& bound,
                         std::span<const box> chunk);

/// As above, for the items of `range` from position `from` up to `to`.
footprint find_footprint(const function& kernel, const outline& shape, const bindings& bound, const box& range,
                         std::int64_t from, std::int64_t to);

/// A store by which one of the chunks may write what another touches, unless the user vouched for it. If there is none,
/// no two chunks' `unvouched` overlap, and what a chunk reads of another's is not changed there.
std::optional<id> find_conflict(std::span<const footprint* const> chunks);

}  // namespace yoke::ir

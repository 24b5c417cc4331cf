#pragma once

// The ways in which a large command's items can be given to groups: plain code in groups of several shapes, and each of
// the kernel's tilings. All give the same bits. Like launch_shapes, this is arithmetic on descriptions.

#include <optional>
#include <vector>

#include "accelerator/backend.hpp"
#include "tiles/tiling.hpp"

namespace yoke::devices {

/// One kernel on one device. A *grouping* is a number below count(): first the tilings, then the shape that
/// launch_shapes planned, and then other shapes of plain code.
class groupings {
 public:
  /// `largest_group` is the driver's limit for the plain code.
  groupings(const device_description& device, const ir::function& kernel, std::int64_t largest_group);

  [[nodiscard]] std::size_t count() const { return tilings_.size() + 1 + other_groups_.size(); }
  [[nodiscard]] std::size_t as_planned() const { return tilings_.size(); }
  [[nodiscard]] const std::vector<ir::tiling>& tilings() const { return tilings_; }

  /// Whether so many items take long enough for the choice to matter.
  [[nodiscard]] bool matters_for(std::int64_t items) const { return items >= least_items_; }
  /// What is likely to be fastest. `bound` tells the sizes of accumulators. If it is empty, they are taken to be small.
  [[nodiscard]] std::size_t guess(const ir::box& items, const ir::bindings& bound) const;
  /// Whether it has a chance against the guess.
  [[nodiscard]] bool is_worth_trying(std::size_t grouping, const ir::box& items, const ir::bindings& bound) const;
  /// The command in that grouping. Empty if that cannot run it.
  [[nodiscard]] std::optional<launch_shape> apply(std::size_t grouping, const launch_shape& planned,
                                                  const ir::bindings& bound) const;
  /// `plain` changed so that chunks are made of the guess's whole tiles.
  [[nodiscard]] grain grain_for(const ir::box& range, grain plain) const;

 private:
  [[nodiscard]] std::int64_t largest_accumulator(const ir::bindings& bound) const;
  [[nodiscard]] ir::point tile_for(std::size_t tiling, const ir::box& items, const ir::bindings& bound) const;
  [[nodiscard]] bool suits(std::size_t grouping, const ir::box& items, const ir::bindings& bound) const;
  /// Whether a later tiling would be no better.
  [[nodiscard]] bool suits_well(std::size_t tiling, const ir::box& items, const ir::bindings& bound) const;

  std::int64_t units_;
  std::vector<ir::tiling> tilings_;
  std::vector<std::int64_t> copied_elements_;  ///< By tiling.
  std::vector<std::size_t> accumulators_;
  std::vector<ir::point> other_groups_;
  std::int64_t least_items_;
};

}  // namespace yoke::devices

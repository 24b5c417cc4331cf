#pragma once

// Where in memory each item of a launch makes an access, for proofs that no two items meet.

#include <span>

#include "analysis/accesses.hpp"

namespace yoke::ir {

/// An access in addresses. An item touches only bytes at Σ step × its index + `offsets`.
struct item_place {
  value_range bytes{};  ///< All that the launch may touch by it.
  std::array<wide, dimensions> steps{};
  std::optional<value_range> offsets{};  ///< Nothing if they are too large to compute with.
  bool writes = false;
};

item_place place_of(const function& kernel, const bindings& bound, const access& found);

/// The dimensions, from the one with the shortest step to that with the longest.
std::array<unsigned, dimensions> by_step(const std::array<wide, dimensions>& steps);

/// Whether those accesses move together from item to item, and further than they are apart. Two items then share no
/// byte.
bool keep_items_apart(std::span<const item_place> places, const box& items);

/// Those of all the launch's accesses, but to private arrays.
std::vector<item_place> find_item_places(const function& kernel, const outline& shape, const bindings& bound,
                                         const box& items);

/// For two launches over one range: whether each item of the later depends only on the same item of the earlier, so
/// that one item may do the work of both.
bool depend_item_by_item(std::span<const item_place> earlier, std::span<const item_place> later, const box& items);

}  // namespace yoke::ir

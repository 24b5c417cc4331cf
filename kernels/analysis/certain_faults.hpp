#pragma once

// What is wrong with a launch whatever its arrays hold. Neither search finds everything, but what it finds is so.

#include <span>

#include "analysis/accesses.hpp"

namespace yoke::ir {

/// A launch, and what find_accesses says of it.
struct analysed_launch {
  const function& kernel;
  const outline& shape;
  const bindings& bound;
  const box& items;
  const origin& source;
  std::span<const access> accesses;
};

/// Throws bounds_error if an access is certain to fall outside its array, and names the lowest item that it finds.
void refuse_out_of_bounds(const analysed_launch& launch);

/// Throws race_error if an item is certain to write an element that another touches, unless both store the same value,
/// both use atomics, or one goes through yoke::racy.
void refuse_races(const analysed_launch& launch);

/// The same for two members of a team in one phase.
void refuse_races_in_phases(const analysed_launch& launch);

}  // namespace yoke::ir

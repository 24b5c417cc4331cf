#pragma once

// Ranks must have the same data. Comparing all that a launch reads would take as long as many a launch, but a sample
// shows the usual mistakes, as where only rank 0 has read the input, or each rank has its own seed.

#include "programs/kernel_state.hpp"

namespace yoke::runtime::ranks {

/// By alias set, a few dozen short intervals of what the launch reads. They are the same elements on every rank. A set
/// with strided arrays has none, since the bytes between those elements may differ.
std::vector<ir::interval_set> sample_inputs(const variant& code, const launch& call);

}  // namespace yoke::runtime::ranks

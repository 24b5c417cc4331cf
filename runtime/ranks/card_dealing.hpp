#pragma once

// Ranks on one machine divide its cards by what the hardware calls itself. Positions would not do: a batch system may
// show each rank only its own card, which is then card 0 for all of them.
//
// That needs the drivers, for which a short program must not wait. So it is done at the first launch before which some
// rank has loaded them, or is about to.

#include "ranks/communicator.hpp"

namespace yoke::runtime::ranks {

/// Agrees on a launch, and then deals the cards if they are due.
void agree_on_launch(communicator& all, ballot own, bool needs_accelerator, const describer& describe);

}  // namespace yoke::runtime::ranks

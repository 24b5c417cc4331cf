#pragma once

#include "programs/kernel_state.hpp"
#include "ranks/communicator.hpp"

namespace yoke::runtime::ranks {

/// Forgets what earlier ranks learned, and takes each one's threads as a first guess at its speed.
void begin_sharing(const communicator& all);

/// Runs this rank's share of a launch that all ranks make.
void run_shared(communicator& all, kernel_state& code, launch& call);

}  // namespace yoke::runtime::ranks

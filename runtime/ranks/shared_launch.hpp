#pragma once

#include "ranks/assembly.hpp"
#include "variant.hpp"

namespace yoke::runtime::ranks {

/// Forgets what earlier ranks learned, and takes each one's threads as a first guess at its speed.
void begin_sharing(const assembly& all);

/// Runs this rank's share of a launch that all ranks make.
void run_shared(assembly& all, variant& code, launch& call);

}  // namespace yoke::runtime::ranks

#pragma once

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// Runs a launch whose range is not empty: on its devices, or in the interpreter under YOKE_CHECK. Fills in the report.
void dispatch(kernel_state& code, launch& call);

}  // namespace yoke::runtime

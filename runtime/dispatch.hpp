#pragma once

#include "variant.hpp"

namespace yoke::runtime {

/// Runs a launch whose range is not empty: on its devices, or in the interpreter under YOKE_CHECK. Fills in the report.
void dispatch(variant& code, launch& call);

}  // namespace yoke::runtime

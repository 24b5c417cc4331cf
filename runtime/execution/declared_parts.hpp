#pragma once

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

/// YOKE_CHECK for a user's OpenCL C: rehearses the launch on one device, with copies of its arrays. Throws bounds_error
/// if it touches what its arguments' marks do not declare, usage_error if it leaves out an element that they
/// promise, and race_error if an array is not as disjoint as they say. If it cannot be rehearsed, the report has a
/// note.
void check_declared_parts(kernel_state& code, launch& call);

}  // namespace yoke::runtime

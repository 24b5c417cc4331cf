#pragma once

// What the layer's parts share.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include "layer/layer.hpp"

namespace yoke::testing {

/// The driver's own functions.
cl_icd_dispatch& driver();

/// Counts a call, and tells whether it is to fail.
bool strikes(const char* name);

/// Each replaces some of the table's entries.
void hook_commands(cl_icd_dispatch& table);
void hook_compiler(cl_icd_dispatch& table);
void hook_memory(cl_icd_dispatch& table);
void hook_queries(cl_icd_dispatch& table);

}  // namespace yoke::testing

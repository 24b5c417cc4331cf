#pragma once

#include "trace/trace.hpp"

namespace yoke::ir {

/// Inside a kernel: appends all of `callee`'s values to the trace's, and in their order those of its arrays that are
/// not private. Each later `replay` of it uses those slots, so the trace can be launched again for another callee of
/// that shape.
void adopt_inputs(const trace& callee);

/// Whether an array of a trace is an item's or a team's own.
inline bool is_private(const detail::memory& array) { return array.stride == 0; }

}  // namespace yoke::ir

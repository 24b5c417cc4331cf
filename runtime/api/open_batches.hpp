#pragma once

// What every launch and every access to a buffer must follow: the launches that batches hold back, on whatever thread,
// and asynchronous ones.

#include "programs/variant.hpp"

namespace yoke::runtime {

class batch_queue;

/// The innermost batch that this thread is in, or null.
batch_queue* own_batch();

/// Returns when an access to those bytes is in order. Throws the error of a launch that should have come before.
void await_earlier_launches(ir::interval bytes, bool writes);
/// The same for a bound launch, which `except` is about to put behind its own.
void await_earlier_launches(const variant& code, const launch_request& call, const batch_queue* except = nullptr);
/// The same, but it waits only for batches.
void settle_batches(const variant& code, const launch_request& call, const batch_queue* except = nullptr);
/// Returns when no launch uses the memory, which is about to be freed. It does not throw.
void outlast_launches(ir::interval bytes);

/// For the end of the process.
void await_batches_helpers();

}  // namespace yoke::runtime

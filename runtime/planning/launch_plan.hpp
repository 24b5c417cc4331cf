#pragma once

// Plans for chunks and for whole launches. They are values: making one needs no device, and one that is kept serves
// every later launch with the same key.

#include "accelerator/launch_shapes.hpp"
#include "planning/memory_plan.hpp"

namespace yoke::runtime {

/// `regions` are those of the items.
devices::chunk_plan plan_chunk(const launch_request& call, const memory_plan& memory,
                               const devices::launch_shapes& shapes, ir::interval items, ir::footprint regions,
                               bool has_siblings);

/// A launch as one chunk on one accelerator.
struct launch_plan {
  memory_plan memory;
  devices::chunk_plan chunk;
};

/// Nothing if the launch is too large for one chunk. `buffers` is by alias set.
std::optional<launch_plan> plan_launch(const variant& code, const launch_request& call,
                                       std::span<const buffer_facts> buffers, const device_limits& limits,
                                       const devices::launch_shapes& shapes);

/// A hash of all that such a plan depends on, but for the buffers. If all that the kernel only reads is whole on the
/// device, then only the accesses of the arrays that it writes need count.
std::uint64_t plan_key(const variant& code, const launch_request& call, const device_limits& limits,
                       ir::of_arrays which);

}  // namespace yoke::runtime

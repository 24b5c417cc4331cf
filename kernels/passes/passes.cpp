// The sequences in which the passes run.

#include "passes/passes.hpp"

#include "ir/faults.hpp"

namespace yoke::ir {

function to_function(const trace& recorded, const std::vector<bool>& changing, const launch_layout& layout,
                     const origin& source) {
  return find_accumulators(remove_dead_code(guard_loads(remove_dead_code(lower(recorded, changing, layout, source)))),
                           layout);
}

function prepare_for_accelerator(const function& kernel) {
  const function& chosen = kernel.guards && kernel.guards->abrupt ? *kernel.guards->abrupt : kernel;
  return remove_dead_code(respell_misread_comparisons(legalize(expand_maths(chosen))));
}

function prepare_for_host(const function& kernel) {
  return remove_dead_code(merge_stores(share_loads(unroll_short_loops(legalize(expand_maths(kernel))))));
}

}  // namespace yoke::ir

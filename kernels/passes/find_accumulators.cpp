#include "passes/passes.hpp"

namespace yoke::ir {

function find_accumulators(function kernel) {
  std::vector<op> effects(kernel.arrays.size(), op::nothing);
  std::vector<bool> spoilt(kernel.arrays.size());  // By group.
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    for (const id operand : in.operands()) {
      if (operand != none && is_atomic(kernel[operand].code)) spoilt[kernel.array_of(operand).group] = true;
    }
    if (!is_access(in.code)) continue;
    op& effect = effects[in.immediate];
    if (is_atomic(in.code) && (effect == op::nothing || effect == effect_of(in.code))) {
      effect = effect_of(in.code);
    } else {
      spoilt[kernel.array_of(at).group] = true;
    }
  }
  // Each array of such a group becomes a group, so that fields of one struct can differ in type and operation.
  for (std::uint32_t k = 0; k < effects.size(); ++k) {
    array_info& array = kernel.arrays[k];
    if (spoilt[array.group]) continue;
    array.group = k;
    array.accumulates = effects[k];
  }
  return kernel;
}

}  // namespace yoke::ir

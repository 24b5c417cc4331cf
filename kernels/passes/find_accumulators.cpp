#include "passes/passes.hpp"

namespace yoke::ir {

function find_accumulators(function kernel, const launch_layout& layout) {
  std::vector<op> effects(kernel.arrays.size(), op::nothing);
  std::vector<bool> spoilt(kernel.arrays.size());  // By alias set.
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    for (const id operand : in.operands()) {
      if (operand != none && is_atomic(kernel[operand].code)) spoilt[kernel.array_of(operand).alias] = true;
    }
    if (!is_access(in.code)) continue;
    op& effect = effects[in.immediate];
    const bool accumulates = effect_of(in.code) != op::nothing && !kernel.array_of(at).is_private();
    if (accumulates && (effect == op::nothing || effect == effect_of(in.code))) {
      effect = effect_of(in.code);
    } else {
      spoilt[kernel.array_of(at).alias] = true;
    }
  }
  // An item's different updates of one element must keep their order.
  for (std::size_t k = 0; k < effects.size(); ++k) {
    for (std::size_t j = 0; j < k && effects[k] != op::nothing; ++j) {
      const array_info& a = kernel.arrays[k];
      const array_info& b = kernel.arrays[j];
      if (a.alias != b.alias || effects[j] == op::nothing || (effects[j] == effects[k] && a.type == b.type)) continue;
      const std::uint32_t distance = (layout.arrays[k].phase + a.stride - layout.arrays[j].phase) % a.stride;
      if (a.stride != b.stride || distance < size_of(b.type) || a.stride - distance < size_of(a.type))
        spoilt[a.alias] = true;
    }
  }
  // Each array of such an alias set becomes an alias set, so that fields of one struct can differ in type and
  // operation.
  for (std::uint32_t k = 0; k < effects.size(); ++k) {
    array_info& array = kernel.arrays[k];
    if (spoilt[array.alias]) continue;
    array.alias = k;
    array.accumulates = effects[k];
  }
  return kernel;
}

}  // namespace yoke::ir

#include "analysis/deciding_slots.hpp"

namespace yoke::ir {

std::vector<std::size_t> slots_deciding_accesses(const function& kernel) {
  std::vector<std::vector<id>> assigned(kernel.size());
  std::vector<id> pending;
  for (const instruction& in : kernel.code) {
    if (in.code == op::set) assigned[in.a].push_back(in.b);
    if (is_access(in.code) || is_control(in.code)) pending.push_back(in.a);
    if (in.code == op::load) pending.push_back(in.b);
  }
  std::vector<bool> seen(kernel.size());
  std::vector<std::size_t> slots;
  while (!pending.empty()) {
    const id at = pending.back();
    pending.pop_back();
    if (at == none || seen[at] || is_float(kernel[at].type) || is_access(kernel[at].code)) continue;
    seen[at] = true;
    if (kernel[at].code == op::argument) slots.push_back(kernel[at].immediate);
    for (const id operand : kernel[at].operands()) pending.push_back(operand);
    pending.insert(pending.end(), assigned[at].begin(), assigned[at].end());
  }
  return slots;
}

}  // namespace yoke::ir

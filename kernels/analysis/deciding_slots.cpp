#include "analysis/deciding_slots.hpp"

#include <utility>

#include "ir/outline.hpp"

namespace yoke::ir {
namespace {

/// Calls `visit(id)` once for each value that reaches an index or a condition, and goes on to what that value is made
/// of if it returns true.
template <class Visit>
void for_each_deciding_value(const function& kernel, of_arrays which, const Visit& visit) {
  const std::vector<bool> written = written_arrays(kernel);
  std::vector<std::vector<id>> assigned(kernel.size());
  std::vector<id> pending;
  for (const instruction& in : kernel.code) {
    if (in.code == op::set) assigned[in.a].push_back(in.b);
    if (in.code == op::load && which == of_arrays::written && !written[in.immediate]) continue;
    if (is_access(in.code) || is_control(in.code)) pending.push_back(in.a);
    if (in.code == op::load) pending.push_back(in.b);
  }
  std::vector<bool> seen(kernel.size());
  while (!pending.empty()) {
    const id at = pending.back();
    pending.pop_back();
    if (at == none || seen[at]) continue;
    seen[at] = true;
    if (!visit(at)) continue;
    for (const id operand : kernel[at].operands()) pending.push_back(operand);
    pending.insert(pending.end(), assigned[at].begin(), assigned[at].end());
  }
}

}  // namespace

std::vector<std::size_t> slots_deciding_accesses(const function& kernel, of_arrays which) {
  std::vector<std::size_t> slots;
  for_each_deciding_value(kernel, which, [&](id at) {
    if (is_float(kernel[at].type) || is_access(kernel[at].code)) return false;
    if (kernel[at].code == op::argument) slots.push_back(kernel[at].immediate);
    return true;
  });
  return slots;
}

bool is_steered_by_data(const function& kernel) {
  bool is_steered = kernel.foreign != nullptr;
  for_each_deciding_value(kernel, of_arrays::all,
                          [&](id at) { return !(is_steered = is_steered || is_access(kernel[at].code)); });
  return is_steered;
}

std::vector<bool> deciding_values(const function& kernel) {
  std::vector<bool> decides(kernel.size());
  for_each_deciding_value(kernel, of_arrays::all, [&](id at) {
    decides[at] = true;
    return !is_access(kernel[at].code);
  });
  return decides;
}

std::vector<bool> depends_on_data(const function& kernel) {
  const outline shape(kernel);
  // A construct depends on data if data decides how often its instructions run.
  std::vector<bool> depends(kernel.size());
  for (bool changed = true; std::exchange(changed, false);) {
    const auto mark = [&](id at) {
      changed = changed || !depends[at];
      depends[at] = true;
    };
    for (id at = 0; at < kernel.size(); ++at) {
      const instruction& in = kernel[at];
      bool now = is_access(in.code);
      for (const id operand : in.operands()) now = now || (operand != none && depends[operand]);
      const id around = shape.parent(at);
      for (id outer = around; in.code == op::set && outer != none && outer > in.a; outer = shape.parent(outer))
        now = now || depends[outer];
      if (!now) continue;
      mark(in.code == op::set ? in.a : in.code == op::loop_test ? around : at);
      if (in.code == op::if_begin && (shape.breaks(at) || shape.continues(at))) mark(shape.loop_of(at));
    }
  }
  return depends;
}

}  // namespace yoke::ir

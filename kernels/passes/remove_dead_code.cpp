#include <algorithm>

#include "passes/passes.hpp"

namespace yoke::ir {

function remove_dead_code(const function& kernel) {
  std::vector<bool> live(kernel.size());
  std::vector<std::vector<id>> sets(kernel.size());
  std::vector<id> pending;
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code == op::set) sets[kernel[at].a].push_back(at);
    if (kernel[at].code >= op::store) pending.push_back(at);
  }
  while (!pending.empty()) {
    const id at = pending.back();
    pending.pop_back();
    if (at == none || live[at]) continue;
    live[at] = true;
    for (const id operand : kernel[at].operands()) pending.push_back(operand);
    pending.insert(pending.end(), sets[at].begin(), sets[at].end());
  }

  function result = kernel;
  result.code.clear();
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    if (!live[at]) continue;
    renamed[at] = result.size();
    instruction& in = result.code.emplace_back(kernel[at]);
    for (id* operand : {&in.a, &in.b, &in.c}) {
      if (*operand != none) *operand = renamed[*operand];
    }
  }
  return result;
}

std::optional<function> formula_of(const function& kernel, id result) {
  function formula = kernel;
  formula.code.resize(result + 1);
  // Only the branch on the result is left to keep anything alive.
  for (instruction& in : formula.code) {
    if (!is_pure(in.code)) in = {op::variable};
  }
  formula.code.push_back({.code = op::if_begin, .a = result});
  formula = remove_dead_code(formula);
  formula.code.pop_back();
  if (std::ranges::count(formula.code, op::variable, &instruction::code) > 0) return std::nullopt;
  return formula;
}

}  // namespace yoke::ir

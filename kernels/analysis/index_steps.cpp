#include "analysis/index_steps.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace yoke::ir {
namespace {

index_step small_constant(const function& kernel, id at) {
  if (!kernel.is_constant(at) || !is_integer(kernel[at].type)) return std::nullopt;
  return static_cast<std::int32_t>(kernel[at].immediate);
}

index_step product_of(index_step a, index_step b) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  return a && b && std::abs(*a * *b) <= largest ? index_step(*a * *b) : std::nullopt;
}

/// Of a load or a pure operation. `step_of` gives those of its operands.
template <class StepOf>
index_step step_from_operands(const function& kernel, const instruction& in, const StepOf& step_of) {
  if (std::ranges::all_of(in.operands(), [&](id at) { return at == none || step_of(at) == 0; })) return 0;
  if (!is_integer(in.type) || size_of(in.type) < 4) return std::nullopt;
  const index_step a = step_of(in.a);
  switch (in.code) {
    case op::column:
    case op::cast: return a == 0 ? std::nullopt : a;
    case op::negate: return product_of(a, -1);
    case op::add:
    case op::subtract: {
      const index_step b = product_of(step_of(in.b), in.code == op::add ? 1 : -1);
      return a && b ? product_of(*a + *b, 1) : std::nullopt;
    }
    case op::multiply:
      return kernel.is_constant(in.a) ? product_of(small_constant(kernel, in.a), step_of(in.b))
                                      : product_of(a, small_constant(kernel, in.b));
    default: return std::nullopt;
  }
}

}  // namespace

std::vector<index_step> steps_along(const function& kernel, unsigned dimension) {
  std::vector<index_step> steps(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::index) {
      steps[at] = in.immediate == dimension ? 1 : 0;
    } else if (in.code == op::variable || in.code == op::get) {
      steps[at] = steps[in.a];
    } else if (is_pure(in.code) || in.code == op::load) {
      steps[at] = step_from_operands(kernel, in, [&](id operand) { return steps[operand]; });
    }
  }
  return steps;
}

std::vector<index_step> steps_in_loops(const function& kernel, const outline& shape) {
  std::vector<index_step> steps(kernel.size());
  std::map<std::pair<id, id>, index_step> of_counters;  // By loop and variable.
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const id loop = shape.loop_of(at);
    if (in.code == op::loop_begin) {
      for (const induction& counter : inductions_of(kernel, shape, at))
        of_counters[{at, counter.variable}] =
            product_of(small_constant(kernel, counter.amount), counter.subtracts ? -1 : 1);
    } else if (loop != none && in.code == op::get) {
      steps[at] = of_counters[{loop, in.a}];
    } else if (loop != none && (is_pure(in.code) || in.code == op::load)) {
      steps[at] = step_from_operands(kernel, in, [&](id operand) { return operand < loop ? 0 : steps[operand]; });
    }
  }
  return steps;
}

}  // namespace yoke::ir

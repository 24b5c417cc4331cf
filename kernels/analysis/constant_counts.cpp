#include "analysis/constant_counts.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"

namespace yoke::ir {

std::optional<constant_count> constant_count_of(const function& kernel, const outline& shape, id loop,
                                                std::size_t most_passes) {
  const instruction& test = kernel[kernel[shape.test(loop)].a];
  if (test.code != op::less && test.code != op::less_equal) return std::nullopt;
  const bool counts_first = kernel.is_constant(test.b);
  const id counted = counts_first ? test.a : test.b;
  const id bound = counts_first ? test.b : test.a;
  if (counted < loop || kernel[counted].code != op::get || !kernel.is_constant(bound)) return std::nullopt;
  const id counter = kernel[counted].a;
  const std::vector<induction> all = inductions_of(kernel, shape, loop);
  const auto found = std::ranges::find(all, counter, &induction::variable);
  const auto sets_it = [&](const instruction& in) { return in.code == op::set && in.a == counter; };
  if (found == all.end() || !kernel.is_constant(found->amount) || !kernel.is_constant(kernel[counter].a) ||
      shape.loop_of(counter) != shape.loop_of(loop) ||
      std::any_of(&kernel[counter], &kernel[shape.test(loop)], sets_it))
    return std::nullopt;

  const scalar type = kernel[counter].type;
  const std::uint64_t amount = kernel[found->amount].immediate;
  const std::uint64_t limit = kernel[bound].immediate;
  constant_count count{counter, 0, number_of(type, amount) * (found->subtracts ? -1 : 1)};
  for (std::uint64_t now = kernel[kernel[counter].a].immediate; count.passes <= most_passes; ++count.passes) {
    if (evaluate(test.code, scalar::boolean, type, counts_first ? now : limit, counts_first ? limit : now) == 0)
      return count;
    const std::uint64_t next = evaluate(found->subtracts ? op::subtract : op::add, type, type, now, amount);
    if (number_of(type, next) != number_of(type, now) + count.step) count.step = 0;
    now = next;
  }
  return std::nullopt;
}

}  // namespace yoke::ir

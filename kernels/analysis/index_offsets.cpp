#include "analysis/index_offsets.hpp"

#include <map>

#include "analysis/affine.hpp"

namespace yoke::ir {
namespace {

/// Each integer as a sum of multiples of other results, modulo its type's size.
std::vector<affine> sums_of(const function& kernel) {
  std::vector<affine> sums(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (!has_result(in.code) || !is_integer(in.type)) continue;
    const auto is_factor = [&](id operand) {
      return sums[operand].terms.empty() && magnitude(sums[operand].constant) <= largest_coefficient;
    };
    affine sum = affine::of(at);
    if (in.code == op::constant) {
      sum = {number_of(in.type, in.immediate)};
    } else if (in.code == op::column) {
      sum = sums[in.a];
    } else if (in.code == op::add || in.code == op::subtract) {
      sum = sums[in.a].plus(sums[in.b], in.code == op::add ? 1 : -1);
    } else if (in.code == op::multiply && (is_factor(in.a) || is_factor(in.b))) {
      sum = is_factor(in.a) ? affine{}.plus(sums[in.b], sums[in.a].constant)
                            : affine{}.plus(sums[in.a], sums[in.b].constant);
    }
    sums[at] = sum.manageable() ? std::move(sum) : affine::of(at);
  }
  return sums;
}

}  // namespace

std::vector<index_offset> find_index_offsets(const function& kernel) {
  constexpr wide largest_offset = 1 << 24;
  const std::vector<affine> sums = sums_of(kernel);
  std::map<std::vector<wide>, std::uint32_t> formulas;
  std::vector<index_offset> found(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    if (!is_access(kernel[at].code)) continue;
    // In a compact launch, an index of 32 bits cannot wrap between two elements of an array.
    id index = kernel[at].a;
    const instruction& in = kernel[index];
    if (in.code == op::cast && kernel.compact && is_integer(kernel[in.a].type) && size_of(kernel[in.a].type) >= 4)
      index = in.a;
    const affine sum = magnitude(sums[index].constant) <= largest_offset ? sums[index] : affine::of(index);
    std::vector<wide> key{static_cast<wide>(kernel[index].type)};
    for (const auto& [of, coefficient] : sum.terms) key.insert(key.end(), {of, coefficient});
    const auto number = static_cast<std::uint32_t>(formulas.size());
    found[at] = {formulas.try_emplace(std::move(key), number).first->second, static_cast<std::int64_t>(sum.constant)};
  }
  return found;
}

}  // namespace yoke::ir

#include <algorithm>

#include "analysis/uniformity.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// A loop with no branch, store or jump, which changes some variables that are declared before it.
class plain_loop {
 public:
  plain_loop(const function& kernel, const outline& shape, const uniformity& lanes, id loop)
      : kernel_(kernel), lanes_(lanes), begin_(loop), end_(shape.end(loop)), test_(shape.test(loop)) {
    std::vector<id> changed;
    for (id at = loop + 1; at < end_; ++at) {
      const instruction& in = kernel[at];
      if (in.code >= op::store && at != test_ && at != shape.middle(loop)) return;
      if (in.code == op::set && in.a < loop && std::ranges::count(changed, in.a) == 0) changed.push_back(in.a);
    }
    if (lanes.masked[loop] || test_ == none) return;
    for (const id variable : changed) (lanes.shapes[variable].varying() ? sums : counters).push_back(variable);
  }

  /// Divides the sums into that many parts. Empty if one part needs another's, or they would repeat much work.
  [[nodiscard]] std::vector<std::span<const id>> parts(std::size_t count, std::size_t most_repeated) const {
    std::vector<std::span<const id>> made;
    std::vector<std::size_t> users(end_ - begin_);
    for (std::size_t k = 0; k < count; ++k) {
      const std::span<const id> own(&sums[sums.size() * k / count],
                                    sums.size() * (k + 1) / count - sums.size() * k / count);
      const std::vector<bool> needed = needed_for(own);
      for (const id sum : sums) {
        if (needed[sum] && std::ranges::count(own, sum) == 0) return {};
      }
      for (id at = begin_; at < end_; ++at) users[at - begin_] += needed[at] ? 1U : 0U;
      made.push_back(own);
    }
    std::size_t repeated = 0;
    for (id at = begin_; at < end_; ++at) repeated += users[at - begin_] > 1 ? (users[at - begin_] - 1) * cost(at) : 0;
    return repeated <= most_repeated ? made : std::vector<std::span<const id>>();
  }

  /// Adds a copy of the loop that changes only those sums. All but the last count with variables of their own.
  void copy_for(std::span<const id> own, bool is_last, builder& out, std::vector<id> renamed) const {
    for (const id counter : counters) {
      const scalar type = kernel_[counter].type;
      if (!is_last) renamed[counter] = out.add({op::variable, type, out.add({op::get, type, renamed[counter]})});
    }
    const std::vector<bool> needed = needed_for(own);
    for (id at = begin_; at <= end_; ++at) {
      if (needed[at] || is_control(kernel_[at].code)) renamed[at] = out.copy(kernel_[at], renamed);
    }
  }

  std::vector<id> sums;      ///< The variables that take a vector register.
  std::vector<id> counters;  ///< The others.

 private:
  /// The loop's instructions that those sums, the counters and the test depend on, and the variables that they read.
  [[nodiscard]] std::vector<bool> needed_for(std::span<const id> own) const {
    std::vector<bool> needed(end_ + 1);
    for (const id variable : own) needed[variable] = true;
    for (const id variable : counters) needed[variable] = true;
    needed[test_] = true;
    for (bool grew = true; grew;) {
      grew = false;
      for (id at = end_; at > begin_; --at) {
        if (kernel_[at].code == op::set && needed[kernel_[at].a]) needed[at] = true;
        for (const id operand : kernel_[at].operands()) {
          if (needed[at] && operand != none && !needed[operand]) needed[operand] = grew = true;
        }
      }
    }
    return needed;
  }

  /// In vector instructions.
  [[nodiscard]] std::size_t cost(id at) const {
    const instruction& in = kernel_[at];
    if (!has_result(in.code) || !lanes_.shapes[at].varying()) return 0;
    const bool gathers = in.code == op::lookup || (in.code == op::load && lanes_.shapes[in.a].stride != 1);
    return gathers || in.code == op::sqrt || in.code == op::divide || in.code == op::remainder ? 8 : 1;
  }

  const function& kernel_;
  const uniformity& lanes_;
  id begin_;
  id end_;
  id test_;
};

}  // namespace

std::optional<function> split_loops(const function& kernel, unsigned most_sums) {
  // Each part is a further copy to compile.
  constexpr std::size_t most_parts = 8;
  const outline shape(kernel);
  const uniformity lanes = find_uniformity(kernel, shape, 2);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  bool has_split = false;
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code == op::loop_begin) {
      const plain_loop loop(kernel, shape, lanes, at);
      const std::size_t count = (loop.sums.size() + most_sums - 1) / most_sums;
      // A sum without a register costs a load and a store in each pass.
      const auto parts = count > 1 && count <= most_parts ? loop.parts(count, 2 * (loop.sums.size() - most_sums))
                                                          : std::vector<std::span<const id>>();
      for (const std::span<const id>& own : parts) loop.copy_for(own, &own == &parts.back(), out, renamed);
      if (!parts.empty()) {
        has_split = true;
        at = shape.end(at);
        continue;
      }
    }
    renamed[at] = out.copy(kernel[at], renamed);
  }
  return has_split ? std::optional(out.finish()) : std::nullopt;
}

}  // namespace yoke::ir

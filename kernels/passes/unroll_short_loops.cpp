#include <algorithm>
#include <map>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

constexpr std::size_t most_passes = 9;
constexpr std::size_t longest_nest = 400;

class unrolling {
 public:
  explicit unrolling(const function& kernel)
      : kernel_(kernel), shape_(kernel), out_(kernel), renamed_(kernel.size(), none), sets_(kernel.size()) {
    for (const instruction& in : kernel.code) {
      if (in.code == op::set) ++sets_[in.a];
    }
  }

  function run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      const bool is_outermost = kernel_[at].code == op::loop_begin && shape_.loop_of(at) == none;
      if (is_outermost && unrolled_length(at) <= longest_nest) {
        copy_unrolled(at, shape_.end(at) + 1);
        at = shape_.end(at);
      } else {
        renamed_[at] = out_.copy(kernel_[at], renamed_);
      }
    }
    return remove_dead_code(out_.finish());
  }

 private:
  struct count {
    id counter = none;
    std::size_t passes = 0;
  };

  /// For a loop that makes the same few passes for every item.
  [[nodiscard]] std::optional<count> count_of(id loop) const {
    if (shape_.breaks(loop) || shape_.continues(loop) || shape_.finishes(loop)) return std::nullopt;
    const instruction& test = kernel_[kernel_[shape_.test(loop)].a];
    if (test.code != op::less && test.code != op::less_equal) return std::nullopt;
    for (const auto& [counter, amount, subtracts] : inductions_of(kernel_, shape_, loop)) {
      const auto is_counter = [&, variable = counter](id at) {
        return at > loop && kernel_[at].code == op::get && kernel_[at].a == variable;
      };
      const id start = kernel_[counter].a;
      const id bound = is_counter(test.a) ? test.b : test.a;
      const auto is_set = [variable = counter](const instruction& in) {
        return in.code == op::set && in.a == variable;
      };
      if (is_counter(test.a) == is_counter(test.b) || sets_[counter] != 1 ||
          shape_.loop_of(counter) != shape_.loop_of(loop) || !kernel_.is_constant(start) ||
          !kernel_.is_constant(bound) || !kernel_.is_constant(amount) ||
          std::any_of(&kernel_[loop], &kernel_[shape_.test(loop)], is_set))
        continue;
      const scalar type = kernel_[counter].type;
      std::uint64_t now = kernel_[start].immediate;
      const auto side = [&](id at) { return at == bound ? kernel_[bound].immediate : now; };
      for (std::size_t passes = 0; passes <= most_passes; ++passes) {
        if (evaluate(test.code, scalar::boolean, type, side(test.a), side(test.b)) == 0) return count{counter, passes};
        now = evaluate(subtracts ? op::subtract : op::add, type, type, now, kernel_[amount].immediate);
      }
    }
    return std::nullopt;
  }

  /// More than longest_nest, unless the loop and all inside it can be unrolled.
  std::size_t unrolled_length(id loop) {
    const std::optional<count> found = count_of(loop);
    if (!found) return longest_nest + 1;
    counts_[loop] = *found;
    std::size_t body = 0;
    for (id at = loop + 1; at < shape_.end(loop) && body <= longest_nest; ++at) {
      const bool is_loop = kernel_[at].code == op::loop_begin;
      body += is_loop ? unrolled_length(at) : 1;
      if (is_loop) at = shape_.end(at);
    }
    return body * std::max<std::size_t>(found->passes, 1);
  }

  void copy_unrolled(id from, id to) {
    for (id at = from; at < to; ++at) {
      const instruction& in = kernel_[at];
      if (in.code == op::loop_begin) {
        copy_passes(at);
        at = shape_.end(at);
      } else if (in.code == op::get && counters_.contains(in.a)) {
        renamed_[at] = counters_[in.a];
      } else {
        renamed_[at] = out_.copy(in, renamed_);
        if (in.code == op::set && counters_.contains(in.a)) counters_[in.a] = renamed_[in.b];
      }
    }
  }

  void copy_passes(id loop) {
    const auto [counter, passes] = counts_[loop];
    counters_[counter] = renamed_[kernel_[counter].a];
    for (std::size_t pass = 0; pass < passes; ++pass) {
      copy_unrolled(loop + 1, shape_.test(loop));
      copy_unrolled(shape_.test(loop) + 1, shape_.middle(loop));
      copy_unrolled(shape_.middle(loop) + 1, shape_.end(loop));
    }
    copy_unrolled(loop + 1, shape_.test(loop));
    counters_.erase(counter);
  }

  const function& kernel_;
  const outline shape_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<unsigned> sets_;  ///< For each variable, how many there are.
  std::map<id, count> counts_;
  std::map<id, id> counters_;  ///< The present value of each counter whose loop is being copied.
};

}  // namespace

function unroll_short_loops(const function& kernel) { return kernel.has_teams() ? kernel : unrolling(kernel).run(); }

}  // namespace yoke::ir

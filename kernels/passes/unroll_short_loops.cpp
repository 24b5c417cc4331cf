#include <algorithm>
#include <map>

#include "analysis/constant_counts.hpp"
#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

constexpr std::size_t most_passes = 9;
constexpr std::size_t longest_nest = 400;

class unrolling {
 public:
  explicit unrolling(const function& kernel)
      : kernel_(kernel), shape_(kernel), out_(kernel), renamed_(kernel.size(), none) {}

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
  /// More than longest_nest, unless the loop and all inside it can be unrolled.
  std::size_t unrolled_length(id loop) {
    if (shape_.breaks(loop) || shape_.continues(loop) || shape_.finishes(loop)) return longest_nest + 1;
    const std::optional<constant_count> found = constant_count_of(kernel_, shape_, loop, most_passes);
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
    const auto [counter, passes, step] = counts_[loop];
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
  std::map<id, constant_count> counts_;
  std::map<id, id> counters_;  ///< The present value of each counter whose loop is being copied.
};

}  // namespace

function unroll_short_loops(const function& kernel) { return kernel.has_teams() ? kernel : unrolling(kernel).run(); }

}  // namespace yoke::ir

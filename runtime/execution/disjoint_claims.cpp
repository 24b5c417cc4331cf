// Devices start from the same elements, and what each changed is then merged. That is right if a set of items, run
// after the other set's changes, leaves those alone and makes the same changes of its own. So items may write the same
// value.

#include "execution/disjoint_claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "ir/foreign.hpp"

namespace yoke::runtime {
namespace {

using image = guarded_copies::image;

/// What some items made of the arrays by themselves.
struct lone_run {
  ir::interval_set items;
  image after;
};

class claim_check {
 public:
  claim_check(const ir::function& kernel, const launch& call, const guarded_copies& copies)
      : kernel_(kernel), call_(call), copies_(copies), original_(copies.input()) {}

  [[nodiscard]] lone_run run_alone(const ir::interval_set& items) const {
    return {items, copies_.run(original_, items)};
  }

  /// Finds by bisection the first of the writer's changes to array k that matters, unless results vary by themselves.
  void judge(std::size_t k, const lone_run& writer, const lone_run& other) const {
    const std::size_t alias = kernel_.arrays[k].alias;
    const detail::memory& array = call_.bound.arrays[k];
    const auto start = static_cast<std::size_t>(ir::address_of(array) - copies_.addresses(alias).first);
    const auto matters_below = [&](std::int64_t end) {
      image before = original_;
      image merged = other.after;
      for (std::size_t at = start; at < start + static_cast<std::size_t>(end); ++at) {
        const std::byte written = writer.after[alias][at];
        if (written != original_[alias][at]) before[alias][at] = merged[alias][at] = written;
      }
      return copies_.run(std::move(before), other.items) != merged;
    };
    if (!matters_below(array.count)) return;
    const std::int64_t size = kernel_.foreign->element_sizes[k];
    ir::interval suspects{0, array.count / size};
    while (suspects.size() > 1) {
      const std::int64_t middle = suspects.first + suspects.size() / 2;
      (matters_below(middle * size) ? suspects.last : suspects.first) = middle;
    }
    if (matters_below(suspects.first * size) || matters_below(0) || !matters_below(suspects.last * size)) return;
    throw race_error(fmt::format(
        "{} writes element {} of argument {} in one work-group, and reads it or gives it another value in another, "
        "although that array is marked yoke::disjoint.\nRemove the mark, so that one device runs the launch.",
        call_.source.prefix(), suspects.first, k + 1));
  }

 private:
  const ir::function& kernel_;
  const launch& call_;
  const guarded_copies& copies_;
  const image original_;
};

}  // namespace

void check_disjoint_claims(const ir::function& kernel, const launch& call, const guarded_copies& copies,
                           const std::array<ir::interval_set, 2>& items) {
  std::vector<std::size_t> claimed;
  for (std::size_t k = 0; k < call.bound.arrays.size(); ++k) {
    const detail::memory& array = call.bound.arrays[k];
    const bool is_written = kernel.foreign->parameters[k].kind >= ir::foreign_parameter::role::out;
    if (is_written && array.count > 0 && array.vouched_disjoint && !array.vouched_racy) claimed.push_back(k);
  }
  if (claimed.empty()) return;
  const claim_check check(kernel, call, copies);
  const std::array runs{check.run_alone(items[0]), check.run_alone(items[1])};
  for (const std::size_t k : claimed) {
    check.judge(k, runs[0], runs[1]);
    check.judge(k, runs[1], runs[0]);
  }
}

}  // namespace yoke::runtime

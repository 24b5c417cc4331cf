#include "api/batch_run.hpp"

#include <yoke/error.hpp>

#include "api/fusion.hpp"
#include "execution/bands.hpp"
#include "execution/sequence.hpp"

namespace yoke::runtime {

std::int64_t batch_run::unit::count() const { return std::ssize(launches) - 1 + launches.back()->stands_for; }

void batch_run::add_chain(std::span<const std::unique_ptr<batched_launch>> chain) {
  if (chain.size() > 1) {
    chain_.clear();
    for (const auto& own : chain) chain_.push_back(own.get());
    if (fused_in_use_ == fused_.size()) fused_.push_back(std::make_unique<held_launch>());
    if (fuse(chain_, *fused_[fused_in_use_])) return units_.push_back({fused_[fused_in_use_++].get(), chain});
  }
  for (const auto& own : chain) units_.push_back({own.get(), {&own, 1}});
}

void batch_run::find_units(std::span<const std::unique_ptr<batched_launch>> all) {
  units_.clear();
  fused_in_use_ = 0;
  for (std::size_t first = 0, last = 1; first < all.size(); first = last++) {
    while (last < all.size() && all[last]->joins_previous) ++last;
    add_chain(all.subspan(first, last - first));
  }
  ready_.clear();
  for (const unit& each : units_) ready_.push_back(&each.own->ready);
}

void batch_run::finish(const unit& next) {
  const std::int64_t count = next.count();
  report outcome;
  try {
    outcome = run_held(*next.own);
  } catch (const data_lost_error&) {
    if (next.launches.size() == 1 || !next.own->call->done.empty()) throw;
    // By themselves they tell which one needs what is lost.
    add_report(total, next.own->call->outcome);
    for (const auto& own : next.launches) finish({own.get(), {&own, 1}});
    return;
  }
  for (share& part : outcome.shares) part.items *= count;
  add_report(total, outcome);
  total.batch.launches += count;
  total.batch.fused += count > 1 ? count : 0;
  for (share& part : outcome.shares) part.items /= count;
  next.launches.back()->result = std::move(outcome);
  ended += next.launches.size();
}

void batch_run::run(std::span<const std::unique_ptr<batched_launch>> all) {
  ended = 0;
  find_units(all);
  for (std::size_t next = 0; next < units_.size();) {
    const launch_list rest = launch_list(ready_).subspan(next);
    const std::size_t tiled = run_in_bands(rest);
    const std::size_t together = tiled > 0 ? tiled : run_as_sequence(rest);
    for (const unit& each : std::span(units_).subspan(next, std::max<std::size_t>(together, 1))) {
      total.batch.tiled += tiled > 0 ? each.count() : 0;
      total.batch.queued += tiled == 0 && together > 1 ? each.count() : 0;
      finish(each);
      ++next;
    }
  }
}

}  // namespace yoke::runtime

#include "simulated/command_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "simulated/virtual_clock.hpp"

namespace yoke::testing {
namespace {

using devices::driver_error;
using devices::fence_state;
using support::clock;
using support::duration_of;

std::size_t index_of(devices::stream which) { return static_cast<std::size_t>(which); }

bool ends_by(const command& earlier, const command& later) {
  return earlier.position[index_of(earlier.on)] <= later.position[index_of(earlier.on)];
}

const char* name_of(const command& any) {
  return std::array{"an upload", "a download", "a copy", "a launch"}[static_cast<std::size_t>(any.kind)];
}

devices::fence_status lost() { return {fence_state::lost, driver_error("the context is lost")}; }

}  // namespace

void command_queue::require_context() const {
  if (number_ <= gpu_.lost_contexts) throw driver_error("the context is lost");
}

void command_queue::decide_fate(command& added) {
  if (is_doomed_) added.fate = lost();
  if (gpu_.mishaps.empty()) return;
  simulated_gpu::planned_mishap& next = gpu_.mishaps.front();
  if (next.among.value_or(added.kind) != added.kind || next.commands_before-- > 0) return;
  const mishap what = next.what;
  gpu_.mishaps.pop_front();
  const driver_error failure(fmt::format("{} failed, as planned", name_of(added)));
  if (what == mishap::refusal) throw driver_error(failure);
  if (is_doomed_) return;
  is_doomed_ = gpu_.model.traits.failures_take_the_context;
  const fence_state state = what == mishap::failure ? fence_state::failed : fence_state::failed_unrun;
  added.fate = {is_doomed_ ? fence_state::lost : state, failure};
}

void command_queue::check_against_pending(const command& added) const {
  for (const std::shared_ptr<command>& other : pending_) {
    if (ends_by(*other, added)) continue;
    if (ir::may_overlap(added.writes, other->writes) || ir::may_overlap(added.writes, other->reads) ||
        ir::may_overlap(added.reads, other->writes))
      gpu_.report_breach(fmt::format("{} and {} touch the same bytes in no order", name_of(*other), name_of(added)));
  }
}

void command_queue::schedule(command& added, const command* after) {
  const gpu_model& model = gpu_.model;
  added.began = clock::now() + duration_of(model.latency_seconds);
  if (const auto& before = latest_[index_of(added.on)])
    added.began = std::max(added.began, before->ended + duration_of(model.gap_seconds));
  if (after != nullptr) added.began = std::max(added.began, after->ended + duration_of(model.gap_seconds));
  // Two streams share that direction of the link.
  if (added.kind == command_kind::download) added.began = std::max(added.began, link_to_host_is_free_);
  added.ended = added.began + duration_of(added.seconds);
  if (added.kind == command_kind::download) link_to_host_is_free_ = added.ended;
  stopped_clock::advance(model.gap_seconds);
}

std::shared_ptr<command> command_queue::add(command added, const command* after,
                                            const std::optional<driver_error>& shortage) {
  require_context();
  if (after != nullptr && after->queue != this) gpu_.report_breach("a command follows one of another context");
  if (shortage && !gpu_.model.runs_out_late) throw driver_error(*shortage);
  decide_fate(added);
  if (shortage && !is_doomed_) added.fate = {fence_state::failed_unrun, shortage};
  added.queue = this;
  for (const command* before : {static_cast<const command*>(latest_[index_of(added.on)].get()), after}) {
    for (std::size_t k = 0; before != nullptr && k < devices::stream_count; ++k)
      added.position[k] = std::max(added.position[k], before->position[k]);
  }
  ++added.position[index_of(added.on)];
  check_against_pending(added);
  schedule(added, after);
  ++gpu_.counts.commands[static_cast<std::size_t>(added.kind)];
  std::shared_ptr<command>& latest = latest_[index_of(added.on)];
  return latest = pending_.emplace_back(std::make_shared<command>(std::move(added)));
}

void command_queue::settle(const command& last) {
  std::erase_if(pending_, [&](const std::shared_ptr<command>& each) {
    if (!ends_by(*each, last)) return false;
    if (number_ <= gpu_.lost_contexts && each->fate.state == fence_state::done) each->fate = lost();
    if (each->fate.state != fence_state::failed_unrun) each->run(each->fate.state == fence_state::done);
    if (each->fate.state == fence_state::lost) gpu_.lost_contexts = std::max(gpu_.lost_contexts, number_);
    each->run = nullptr;
    return true;
  });
}

std::shared_ptr<command> command_queue::latest_in(devices::stream which) const { return latest_[index_of(which)]; }

bool command_queue::touches(const ir::region& bytes) const {
  return std::ranges::any_of(pending_, [&](const std::shared_ptr<command>& each) {
    return ir::may_overlap(bytes, each->reads) || ir::may_overlap(bytes, each->writes);
  });
}

}  // namespace yoke::testing

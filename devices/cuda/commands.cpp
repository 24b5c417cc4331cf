#include "cuda/commands.hpp"

#include <algorithm>
#include <cmath>

namespace yoke::devices::cuda {

struct command_tracker::command {
  command_tracker& tracker;
  bool is_timed;
  owned_event begin{};
  owned_event end{};
  /// Set if the end could not be recorded. The stream was then waited for.
  std::optional<fence_status> outcome{};
  std::optional<command_times> times{};
};

owned_event command_tracker::take_event(bool is_timed) {
  const std::lock_guard lock(mutex_);
  std::vector<owned_event>& spares = spares_[is_timed ? 1 : 0];
  if (spares.empty()) {
    CUevent_st* made = nullptr;
    api.cuEventCreate(&made, is_timed ? 0 : event_without_timing);
    return {made, {context_}};
  }
  owned_event taken = std::move(spares.back());
  spares.pop_back();
  return taken;
}

// A stream that waits for an event waits for its record of that moment, so the event may be recorded again at once.
void command_tracker::give_back(command& ended) {
  constexpr std::size_t most_spares = 256;
  const std::lock_guard lock(mutex_);
  std::vector<owned_event>& spares = spares_[ended.is_timed ? 1 : 0];
  for (owned_event* event : {&ended.begin, &ended.end}) {
    if (*event && spares.size() < most_spares) spares.push_back(std::move(*event));
  }
}

fence command_tracker::send(CUstream_st* on, const fence* after, bool is_timed, std::size_t parts,
                            support::function_ref<void(std::size_t)> enqueue) {
  const auto release = [](void* own) {
    const std::unique_ptr<command> ended(static_cast<command*>(own));
    ended->tracker.give_back(*ended);
  };
  fence sent{{new command{*this, is_timed}, release}};
  command& own = command_of(sent);
  own.end = take_event(is_timed);
  if (is_timed) own.begin = take_event(true);
  if (after != nullptr && !command_of(*after).outcome) api.cuStreamWaitEvent(on, command_of(*after).end.get(), 0U);
  sent.sent = support::clock::now();
  if (is_timed) api.cuEventRecord(own.begin.get(), on);
  enqueue(0);

  std::optional<driver_error> refusal;
  try {
    for (std::size_t k = 1; k < parts; ++k) enqueue(k);
  } catch (const driver_error& failure) {
    refusal = failure;
  }
  if (!refusal && api.cuEventRecord.unchecked(own.end.get(), on) == status::success) return sent;
  if (const status drained = api.cuStreamSynchronize.unchecked(on); drained != status::success) {
    own.outcome = {fence_state::lost, error_of(drained, "a command on the card")};
  } else {
    own.outcome = {refusal ? fence_state::failed : fence_state::done, refusal};
  }
  return sent;
}

bool command_tracker::has_ended(const fence& end) {
  const command& own = command_of(end);
  return own.outcome || api.cuEventQuery.unchecked(own.end.get()) != status::not_ready;
}

// An error that a command meets on the card is sticky: every later call in the context returns it. One that does not
// come again was only the call's own.
fence_status command_tracker::wait(const fence& end) {
  const command& own = command_of(end);
  if (own.outcome) return *own.outcome;
  status result = api.cuEventSynchronize.unchecked(own.end.get());
  if (result != status::success) result = api.cuEventSynchronize.unchecked(own.end.get());
  if (result == status::success) return {fence_state::done};
  return {fence_state::lost, driver_error(error_of(result, "a command on the card").what())};
}

// CUDA tells only the time between two events. But no command begins before it was sent, and one on an idle stream
// begins just then. So each beginning is placed by the one before, and moved later if that would be too early.
std::optional<command_times> command_tracker::times_of(const fence& end) {
  const auto seconds_between = [](const owned_event& one, const owned_event& other) {
    float milliseconds = 0;
    const bool knows = api.cuEventElapsedTime.unchecked(&milliseconds, one.get(), other.get()) == status::success;
    return knows ? std::optional(1e-3 * milliseconds) : std::nullopt;
  };
  const std::lock_guard lock(mutex_);
  command& own = command_of(end);
  if (own.times || !own.begin || own.outcome) return own.times;
  const std::optional<double> duration = seconds_between(own.begin, own.end);
  if (!duration) return std::nullopt;

  constexpr double most_drift = 1e-4;
  double waited = 0;
  if (const std::optional<double> gap = anchor_ ? seconds_between(anchor_, own.begin) : std::nullopt)
    waited = std::max(0.0, *gap - most_drift * std::abs(*gap) - support::seconds_between(anchor_time_, end.sent));
  std::swap(anchor_, own.begin);
  anchor_time_ = end.sent + support::duration_of(waited);
  return own.times = {waited, waited + *duration};
}

}  // namespace yoke::devices::cuda

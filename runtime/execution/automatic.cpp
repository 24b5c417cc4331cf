#include "execution/automatic.hpp"

#include <algorithm>

#include "execution/background_compile.hpp"
#include "execution/device_state.hpp"
#include "execution/host_run.hpp"
#include "execution/program_time.hpp"
#include "execution/recent_launches.hpp"
#include "execution/replay.hpp"
#include "execution/share_out.hpp"
#include "host/host_device.hpp"

namespace yoke::runtime {
namespace {

bool is_brief(const kernel_state& code, const launch& call) { return code.usage.is_brief(call.range.items()); }

bool has_buffers_away(const variant& code, const launch& call) {
  return buffer_state::any_needs_care() && !launch_buffers(code, call, launch_buffers::which::needing_care).are_home();
}

void note_launch(kernel_state& code, const launch& call, const launch_buffers& buffers) {
  if (buffers.empty()) return;
  buffers.count_launch();
  note_recent_launch(code, call);
}

/// What it takes to fetch the buffers that the host lacks, and to send them back later.
double copying_seconds(const variant& code, const launch& call, const launch_buffers& buffers) {
  const ir::footprint regions = code.footprint(call, 0, call.range.items());
  double seconds = 0;
  for (std::size_t alias = 0; alias < regions.size(); ++alias) {
    if (buffers.of(alias) == nullptr) continue;
    scheduler::data_use use;
    buffers.of(alias)->describe(buffers.of(alias)->bytes, use);
    const std::int64_t bytes = std::min(buffers.of(alias)->bytes_away(), devices::needed_by(regions[alias]).total());
    seconds += 2 * use.fetch_byte_seconds * static_cast<double>(bytes);
  }
  return seconds;
}

/// Runs the launch on the host for as long as no accelerator is ready. Null if it ended first.
const ready_devices* run_until_ready(kernel_state& code, launch& call) {
  const bool are_away = has_buffers_away(code, call);
  if (are_away || (auto_has_devices() && !is_brief(code, call))) {
    const launch_buffers buffers(code, call, launch_buffers::which::all);
    if (const auto* ready =
            are_away ? look_for_devices_urgently(code, call, copying_seconds(code, call, buffers)) : nullptr)
      return ready;
    note_launch(code, call, buffers);
  }
  const ready_devices* ready = nullptr;
  run_on_host_while(code, call, [&](double seconds_left) {
    foresee(seconds_left);
    if (seconds_left > 0) ready = look_for_devices(code, call);
    return ready == nullptr;
  });
  if (ready == nullptr) leave_out_accelerators(call.outcome, why_waiting(code, call));
  return ready;
}

void stay_on_host(kernel_state& code, launch& call, const ready_devices& ready) {
  for (const devices::accelerator* spare : ready.able)
    leave_out(call.outcome, spare->id(), "it would not shorten so short a launch");
  run_on_host(code, call, {call.done.total(), call.range.items()});
}

/// False if no verdict holds, or the launch cannot follow it.
bool follow_verdict(kernel_state& code, launch& call, const ready_devices& ready, const launch_buffers& buffers) {
  const std::optional<verdict> known = code.usage.verdict_for(call.range.items());
  if (!known) return false;
  if (known->device == 0) {
    if (buffers.bytes_away() > 2 * known->bytes_away) return false;
    stay_on_host(code, call, ready);
    return true;
  }
  const auto chosen = std::ranges::find(ready.able, known->device, &devices::accelerator::number);
  device_turn turn;
  if (chosen == ready.able.end() || !take_turn(**chosen, call, turn).empty() || !replay(code, call, **chosen, buffers))
    return false;
  constexpr std::string_view reason = "it would not shorten the launch";
  leave_out(call.outcome, devices::host().id(), reason);
  for (const devices::accelerator* spare : ready.able) {
    if (spare != *chosen) leave_out(call.outcome, spare->id(), reason);
  }
  return true;
}

/// The host's own launches are counted as they run.
void count_time(kernel_state& code, const launch& call) {
  double seconds = 0;
  for (const share& part : call.outcome.shares) seconds = std::max(seconds, part.seconds);
  code.usage.count_against_verdict(call.range.items(), seconds);
  if (call.outcome.shares.empty() || call.outcome.shares.back().device == devices::host().id()) return;
  const double on_host = std::max(seconds, code.usage.expected_host_seconds(call.range.items()));
  count_launch_seconds(on_host, on_host - seconds);
}

}  // namespace

void run_automatically(kernel_state& code, launch& call) {
  const ready_devices* ready = look_for_devices(code, call);
  if (ready == nullptr) ready = run_until_ready(code, call);
  if (ready == nullptr) return;
  call.outcome.left_out = ready->left_out;
  if (ready->able.empty()) {
    if (auto_has_devices() && !is_brief(code, call))
      note_launch(code, call, launch_buffers(code, call, launch_buffers::which::all));
    return run_on_host(code, call, {call.done.total(), call.range.items()});
  }
  const bool is_short = is_brief(code, call);
  if (is_short && !buffer_state::any_needs_care()) return stay_on_host(code, call, *ready);
  const launch_buffers buffers(code, call, launch_buffers::which::all);
  if (is_short && buffers.are_home()) return stay_on_host(code, call, *ready);

  note_launch(code, call, buffers);
  if (!follow_verdict(code, call, *ready, buffers)) run_on_best_devices(code, call, buffers, ready->able);
  count_time(code, call);
}

devices::device* foreseen_by_auto(kernel_state& code, const launch& call) {
  const ready_devices* const ready = look_for_devices(code, call);
  if (ready == nullptr || ready->able.empty()) return &devices::host();
  const std::optional<verdict> known = code.usage.verdict_for(call.range.items());
  if (!known) return nullptr;
  if (known->device == 0) return &devices::host();
  const auto chosen = std::ranges::find(ready->able, known->device, &devices::accelerator::number);
  return chosen == ready->able.end() ? nullptr : *chosen;
}

bool auto_may_use(const devices::accelerator& device, kernel_state& code, const launch& call) {
  const ready_devices* const ready = look_for_devices(code, call);
  return ready != nullptr && std::ranges::count(ready->able, &device) > 0;
}

void count_foreseen_launch(kernel_state& code, const launch& call) {
  if (!auto_has_devices()) return;
  note_launch(code, call, launch_buffers(code, call, launch_buffers::which::all));
  count_time(code, call);
}

void run_bound_to_host(kernel_state& code, launch& call) {
  // Yoke's own algorithms name the host only because their data is there.
  if (auto_has_devices() && !code.kernel.foreign && (!is_brief(code, call) || has_buffers_away(code, call)))
    note_launch(code, call, launch_buffers(code, call, launch_buffers::which::all));
  run_on_host(code, call, {0, call.range.items()});
}

}  // namespace yoke::runtime

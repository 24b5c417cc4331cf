#include "execution/share_out.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/host_run.hpp"
#include "execution/replay.hpp"
#include "execution/round.hpp"
#include "execution/round_division.hpp"
#include "host/host_device.hpp"

namespace yoke::runtime {
namespace {

using support::clock;

class sharing {
 public:
  sharing(kernel_state& code, launch& call, const launch_buffers& buffers)
      : code_(code), call_(call), buffers_(buffers), data_(code, call, unit_of(call)) {
    buffers_.refuse_loans(data_.whole, call);
    if (call.range.items() >= 2 * unit_of(call)) code.usage.can_share = !data_.conflict;
  }

  void run(std::span<devices::device* const> chosen) {
    devices_ = enlist(chosen, code_, call_, buffers_, data_);
    try {
      run_rounds();
    } catch (const cancelled_error&) {
      const ir::interval_set half_done = call_.begun - call_.done;
      if (!half_done.empty() && !ir::host_can_run(code_.kernel, call_.bound)) {
        throw device_error(fmt::format(
            "{} was cancelled after a device failed. Its items at positions {} ran, and what those at {} write is in "
            "doubt.\nLaunch it again.",
            call_.source.prefix(), describe(call_.for_user(call_.done)), describe(call_.for_user(half_done))));
      }
      finish_begun_items(code_, call_);
      if (call_.done.total() < call_.range.items()) call_.throw_cancelled();
    }
  }

 private:
  void run_rounds() {
    for (bool is_first = true;; is_first = false) {
      const ir::interval_set left = ir::interval_set({0, call_.range.items()}) - call_.done;
      if (left.empty()) return;
      if (call_.is_asked_to_stop()) call_.throw_cancelled();
      for (participant& own : devices_)
        own.failed = own.failed || (own.needs_new_plan && !plan_memory_of(own, code_, call_, buffers_, data_));
      std::erase_if(devices_, [](const participant& own) { return own.failed; });
      if (devices_.empty()) {
        if (!ir::host_can_run(code_.kernel, call_.bound)) throw_no_device(call_);
        call_.outcome.notes.emplace_back("none of the chosen devices can run the kernel, so the host does");
        devices_ = enlist(std::array{&devices::host()}, code_, call_, buffers_, data_);
      }
      divide_and_run(*left.begin(), is_first);
    }
  }

  void divide_and_run(ir::interval items, bool is_first) {
    const round_division division(code_, call_, buffers_, data_, devices_, items);
    const scheduler::decision& taken = division.taken;
    for (std::size_t k = 0; k < devices_.size() && is_first; ++k) {
      if (taken.shares[k].size() == 0) leave_out(call_.outcome, devices_[k].device->id(), division.why_idle(k));
    }
    const auto whole = std::ranges::find(taken.shares, items);
    participant* const alone =
        whole == taken.shares.end() ? nullptr : &devices_[static_cast<std::size_t>(whole - taken.shares.begin())];
    const clock::time_point decided = clock::now();
    if (call_.wanted.automatic && is_first) note_verdict(taken.trial ? nullptr : alone, decided);

    if (alone != nullptr && alone->device->is_host()) {
      // Other launches may have the other devices meanwhile.
      devices_.erase(devices_.begin() + 1, devices_.end());
      run_on_host(code_, call_, items);
      call_.done.add(items);
    } else if (alone == nullptr || !call_.wanted.automatic || !is_first || !replay_on(*alone, items)) {
      // The time that it took to decide is a cost of sharing, since a single device's launches mostly skip that.
      run_shares(division, alone != nullptr || !is_first ? decided : began_);
    }
  }

  void note_verdict(const participant* alone, clock::time_point decided) const {
    const auto taken = alone == nullptr ? std::optional<verdict>() : verdict{alone->model.key, buffers_.bytes_away()};
    code_.usage.note_verdict(call_.range.items(), taken, support::seconds_between(began_, decided));
  }

  /// False if the round is still to be run as it was decided.
  bool replay_on(participant& own, ir::interval items) {
    const std::size_t setbacks = count_setbacks();
    if (replay(code_, call_, own.data->device, buffers_)) {
      call_.done.add(items);
      return true;
    }
    own.failed = std::ranges::count(call_.outcome.failures, own.device->id(), &device_failure::device) > 0;
    own.needs_new_plan = count_setbacks() > setbacks;
    return own.needs_new_plan;
  }

  [[nodiscard]] std::size_t count_setbacks() const {
    return call_.outcome.failures.size() + call_.outcome.notes.size();
  }

  void run_shares(const round_division& division, clock::time_point began) {
    const auto seen =
        run_round(code_, call_, buffers_, devices_, division.work, division.taken, *division.make_policy());
    bool went_as_decided = !call_.is_asked_to_stop();
    for (std::size_t k = 0; k < devices_.size(); ++k) {
      const participant& own = devices_[k];
      if (own.data && division.taken.shares[k].size() > 0) note_outcome(own.data->device, own.failed);
      went_as_decided = went_as_decided && !own.failed && !own.needs_new_plan;
    }
    if (went_as_decided) division.learn(seen, support::seconds_between(began, clock::now()));
  }

  const clock::time_point began_ = clock::now();
  kernel_state& code_;
  launch& call_;
  const launch_buffers& buffers_;
  const survey data_;
  std::vector<participant> devices_;
};

}  // namespace

void share_out(kernel_state& code, launch& call, const launch_buffers& buffers,
               std::span<devices::device* const> built) {
  sharing(code, call, buffers).run(built);
}

void run_on_best_devices(kernel_state& code, launch& call, const launch_buffers& buffers,
                         std::span<devices::accelerator* const> able) {
  std::vector<devices::device*> chosen{&devices::host()};
  chosen.insert(chosen.end(), able.begin(), able.end());
  share_out(code, call, buffers, chosen);
}

void throw_no_device(const launch& call) {
  std::string reasons;
  for (const omission& left : call.outcome.left_out) reasons += fmt::format("\n{}: {}", left.device, left.reason);
  for (const device_failure& failure : call.outcome.failures)
    reasons += fmt::format("\n{}: it failed: {}", failure.device, failure.reason);
  const std::string ran =
      call.done.empty() ? "" : fmt::format(" Only its items at positions {} ran.", describe(call.for_user(call.done)));
  throw device_error(fmt::format(
      "{} has no OpenCL device that can run it.{}\nMend what is named below, or choose devices with YOKE_DEVICES.{}",
      call.source.prefix(), ran, reasons));
}

}  // namespace yoke::runtime

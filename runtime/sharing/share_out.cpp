#include "sharing/share_out.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>
#include <yoke/machine.hpp>

#include "balance.hpp"
#include "host/host_device.hpp"
#include "ir/foreign.hpp"
#include "opencl/device_memory.hpp"
#include "sharing/enlist.hpp"
#include "sharing/fitness.hpp"
#include "sharing/host_run.hpp"

namespace yoke::runtime {
namespace {

using scheduler::decision;
using scheduler::interval;
using support::clock;

[[noreturn]] void throw_no_device(const launch& call) {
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

class sharing {
 public:
  sharing(variant& code, launch& call)
      : code_(code),
        call_(call),
        is_static_(call.wanted.sharing == schedule::even || call.wanted.sharing == schedule::predicted),
        unit_(is_static_ && call.rank > 1 ? call.range.extent(ir::column_dimension) : flexible_unit(call)),
        buffers_(code, call, false),
        data_(code, call, unit_) {
    buffers_.refuse_loans(data_.whole, call);
  }

  void run(std::span<devices::device* const> chosen) {
    devices_ = enlist(chosen, code_, call_, buffers_, data_);
    try {
      share_all();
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
  void share_all() {
    for (;;) {
      const ir::interval_set left = ir::interval_set({0, call_.range.items()}) - call_.done;
      if (left.empty()) return;
      if (call_.is_asked_to_stop()) call_.throw_cancelled();
      std::erase_if(devices_, [](const participant& own) { return own.failed; });
      if (devices_.empty()) {
        if (!ir::host_can_run(code_.kernel, call_.bound)) throw_no_device(call_);
        call_.outcome.notes.emplace_back("none of the chosen devices can run the kernel, so the host does");
        devices_ = enlist(std::array{&devices::host()}, code_, call_, buffers_, data_);
      }
      share_out({left.begin()->first, left.begin()->last});
      began_ = clock::now();
    }
  }

  [[nodiscard]] scheduler::workload describe_work(interval items) const {
    scheduler::workload work{.total = call_.range.items(),
                             .items = items,
                             .unit = unit_,
                             .irregular = code_.irregular,
                             .is_opaque = code_.kernel.foreign != nullptr};
    double largest = 0;
    for (std::size_t alias = 0; alias < data_.aliases.size(); ++alias) {
      if (data_.aliases[alias].hull.size() == 0) continue;
      scheduler::data_use& use = work.data.emplace_back(data_.aliases[alias].bytes);
      buffer_state* buffer = buffers_.of(alias);
      if (buffer == nullptr) continue;
      for (const participant& own : devices_) {
        if (!own.data || !own.data->keeps(alias) || (data_.aliases[alias].is_interleaved && is_splittable())) continue;
        use.held.resize(std::max(use.held.size(), own.model.key + 1));
        use.held[own.model.key].emplace();
      }
      buffer->describe(data_.aliases[alias].hull, use);
      if (use.held.empty() || use.read + use.written <= largest) continue;
      if (std::vector<double> split = buffer->last_split(); !split.empty()) {
        work.previous = std::move(split);
        largest = use.read + use.written;
      }
    }
    return work;
  }

  [[nodiscard]] bool is_splittable() const { return devices_.size() > 1 && !data_.conflict; }

  /// The shares of a schedule other than `adaptive`, among the devices that `among` gives any.
  [[nodiscard]] std::vector<interval> static_shares(const scheduler::workload& work, std::vector<bool> among) const {
    std::vector<double> weights;
    for (std::size_t k = 0; k < devices_.size(); ++k) {
      if (among[k]) weights.push_back(predict_performance(devices_[k].device->info(), code_.traits));
    }
    const std::int64_t units = (work.items.size() - 1) / unit_ + 1;
    const std::vector<interval> parts = call_.wanted.sharing == schedule::predicted
                                            ? scheduler::split_in_proportion(units, weights)
                                            : scheduler::split_evenly(units, weights.size());
    const auto position = [&](std::int64_t unit) {
      return unit == units ? work.items.last : work.items.first + unit * unit_;
    };
    std::vector<interval> shares(devices_.size());
    for (std::size_t k = 0, next = 0; k < shares.size(); ++k) {
      if (!among[k]) continue;
      shares[k] = {position(parts[next].first), position(parts[next].last)};
      ++next;
    }
    return shares;
  }

  [[nodiscard]] std::optional<ir::id> conflict_between(const std::vector<interval>& shares) const {
    std::list<ir::footprint> regions;
    std::vector<const ir::footprint*> all;
    all.reserve(shares.size());
    for (const interval& part : shares)
      all.push_back(&regions.emplace_back(code_.footprint(call_, part.first, part.last)));
    return ir::find_conflict(all);
  }

  decision decide(scheduler::history& known, const scheduler::workload& work) {
    std::vector<scheduler::device_model> models;
    models.reserve(devices_.size());
    for (const participant& own : devices_) models.push_back(own.model);
    const bool automatic = call_.wanted.automatic;
    conflict_ = is_static_ && !automatic ? std::nullopt : data_.conflict;
    decision taken = automatic ? choose(known, work, models, !conflict_) : use_all(known, work, models);
    if (call_.wanted.sharing != schedule::adaptive) {
      std::vector<bool> among;
      among.reserve(taken.shares.size());
      for (const interval& part : taken.shares) among.push_back(!automatic || part.size() > 0);
      taken.shares = static_shares(work, among);
      if (is_static_ && taken.is_shared()) conflict_ = conflict_between(taken.shares);
    }
    if (!conflict_ || !taken.is_shared()) return taken;
    // The host needs no copies, and cannot fail.
    if (devices_.front().data) return choose(known, work, models, false);
    taken.shares.assign(devices_.size(), {});
    taken.shares.front() = work.items;
    return taken;
  }

  [[nodiscard]] std::string why_idle(const scheduler::workload& work, const decision& taken, std::size_t k) const {
    if (conflict_ && code_.kernel.foreign) {
      return fmt::format("argument {} is written where other work-groups read or write, so one device runs the launch",
                         code_.kernel[*conflict_].immediate + 1);
    }
    if (conflict_) {
      const detail::site& where = code_.kernel[*conflict_].where;
      return fmt::format(
          "the write at {}:{} cannot be proved disjoint from what other chunks touch, so one device runs the launch; "
          "if "
          "it is, say so with yoke::disjoint",
          where.file, where.line);
    }
    if (!call_.wanted.automatic)
      return fmt::format("the schedule gave it none of the {} {}", work.items.size() / unit_,
                         unit_ == 1 ? "items" : "rows");
    if (taken.trial) return "this launch tries out how the others do without it";
    const scheduler::cost alone = cost_of(work, taken.devices[k], work.items, scheduler::horizon::long_run);
    return fmt::format(
        "it would not shorten the launch's {:.3f} ms: alone it would take {:.3f} to start, {:.3f} to move data and "
        "{:.3f} "
        "to compute",
        1e3 * taken.seconds, 1e3 * alone.chunk,
        1e3 * (alone.common + alone.moving + alone.in + alone.out + alone.deferred), 1e3 * alone.compute);
  }

  [[nodiscard]] std::unique_ptr<scheduler::policy> policy_for(const scheduler::workload& work,
                                                              const decision& taken) const {
    if (call_.wanted.sharing == schedule::adaptive) return scheduler::policy_for(work, taken);
    return (call_.wanted.sharing == schedule::farm && taken.is_shared() ? scheduler::farm : scheduler::fixed_shares)(
        work, taken.devices, taken.shares);
  }

  void share_out(interval items) {
    const scheduler::workload work = describe_work(items);
    std::vector<devices::device*> all;
    all.reserve(devices_.size());
    for (const participant& own : devices_) all.push_back(own.device);
    const decision taken = code_.learned.with(all, [&](scheduler::history& known) { return decide(known, work); });
    const bool is_first = std::exchange(is_first_, false);
    for (std::size_t k = 0; k < devices_.size() && is_first; ++k) {
      if (taken.shares[k].size() == 0) call_.leave_out(all[k]->id(), why_idle(work, taken, k));
    }
    const bool host_alone = !devices_.front().data && taken.shares.front() == items;
    if (call_.wanted.automatic)
      code_.automatic.note_verdict(work.total, host_alone && !taken.trial,
                                   support::seconds_between(began_, clock::now()));
    if (host_alone) {
      // Other launches may have the other devices meanwhile.
      devices_.erase(devices_.begin() + 1, devices_.end());
      run_on_host(code_, call_, {items.first, items.last});
      call_.done.add({items.first, items.last});
      return;
    }

    const std::size_t failures = call_.outcome.failures.size();
    const auto seen = run_round(code_, call_, buffers_, devices_, work, taken, *policy_for(work, taken));
    for (std::size_t k = 0; k < devices_.size(); ++k) {
      if (taken.shares[k].size() > 0) note_outcome(devices_[k]);
    }
    if (failures == call_.outcome.failures.size() && !call_.is_asked_to_stop()) remember(work, taken, seen);
  }

  void remember(const scheduler::workload& work, decision taken, const std::vector<scheduler::observation>& seen) {
    const double seconds = support::seconds_between(began_, clock::now());
    // How long a fixed split took says nothing about the adaptive one.
    const bool is_telling = call_.wanted.automatic || call_.wanted.sharing == schedule::adaptive;
    code_.learned.with({}, [&](scheduler::history& known) {
      learn(known, work, taken, seen, is_telling ? std::optional(seconds) : std::nullopt);
    });
    code_.learned.note_seconds(seconds);
    if (work.items.size() != work.total || buffers_.empty()) return;
    std::vector<double> split(devices_.back().model.key + 1);
    for (std::size_t k = 0; k < seen.size(); ++k)
      split[devices_[k].model.key] = static_cast<double>(seen[k].items) / static_cast<double>(work.total);
    for (std::size_t alias = 0; alias < data_.aliases.size(); ++alias) {
      if (buffers_.of(alias) != nullptr && !data_.aliases[alias].is_common) buffers_.of(alias)->remember_split(split);
    }
  }

  clock::time_point began_ = clock::now();
  variant& code_;
  launch& call_;
  bool is_static_;
  std::int64_t unit_;
  launch_buffers buffers_;
  survey data_;
  std::vector<participant> devices_;
  std::optional<ir::id> conflict_;
  bool is_first_ = true;
};

}  // namespace

void run_on_named_devices(variant& code, launch& call) {
  const std::vector<devices::device*> built = build_for_named(code, call);
  // The host's lambda must not hide that a user's source builds nowhere.
  const auto was_tried = [&](const chosen_device& chosen) {
    return chosen.device->number() > 0 && code.was_tried_on(*chosen.device);
  };
  if (code.kernel.foreign && !code.kernel.foreign->is_yokes_own && built.size() == 1 && built[0]->number() == 0 &&
      std::ranges::any_of(choose_devices(call.wanted, call.source), was_tried))
    throw_no_device(call);
  sharing(code, call).run(built);
}

void run_on_best_devices(variant& code, launch& call, std::span<devices::device* const> able) {
  std::vector<devices::device*> chosen{&devices::host()};
  chosen.insert(chosen.end(), able.begin(), able.end());
  sharing(code, call).run(chosen);
}

}  // namespace yoke::runtime

#include "plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>
#include <yoke/machine.hpp>

#include "host/host_device.hpp"
#include "split.hpp"

namespace yoke::runtime {
namespace {

using devices::device;

class planner {
 public:
  planner(variant& code, launch& call) : code_(code), call_(call) {}

  std::vector<assignment> run() {
    const std::vector<chosen_device> chosen = choose_devices(call_.wanted, call_.source);
    if (call_.wanted.every_opencl && chosen.size() == (call_.wanted.host ? 1 : 0)) {
      call_.outcome.left_out.push_back({"opencl", "this machine has no OpenCL device"});
    }
    for (const chosen_device& candidate : chosen) {
      const std::string reason = why_unfit(candidate);
      reason.empty() ? able_.push_back(candidate.device) : leave_out(*candidate.device, reason);
    }

    // A device that drops out changes the others' chunks, so plan again.
    std::vector<assignment> plan;
    do {
      if (able_.empty()) {
        able_.push_back(&devices::host());
        call_.outcome.notes.emplace_back("none of the chosen devices can run the kernel, so the host does");
      }
      plan = share_out();
    } while (!std::all_of(plan.begin(), plan.end(), [&](assignment& part) { return prepare(part); }));

    for (device* spare : able_) {
      if (std::none_of(plan.begin(), plan.end(), [&](const assignment& part) { return part.device == spare; }))
        leave_out(*spare, why_idle_);
    }
    return plan;
  }

 private:
  void leave_out(const device& unused, std::string reason) {
    call_.outcome.left_out.push_back({unused.id(), std::move(reason)});
  }

  std::string why_unfit(const chosen_device& candidate) {
    if (candidate.device == &devices::host()) return {};
    const device_info& info = candidate.device->info();
    if (!info.why_unusable.empty()) return info.why_unusable;
    if (code_.traits.uses_double && !info.double_precision)
      return "the kernel uses double precision, which the device lacks";
    if (code_.traits.uses_atomics && !info.atomics) return "the kernel uses atomics, which the device lacks";
    if (!code_.traits.uses_floating_point || candidate.named || call_.wanted.allow_inexact ||
        candidate.device->why_inexact().empty())
      return {};
    return fmt::format("it is inexact ({}); name it by its id or set allow_inexact to use it",
                       candidate.device->why_inexact());
  }

  [[nodiscard]] std::vector<double> predictions() const {
    std::vector<double> result;
    result.reserve(able_.size());
    for (device* candidate : able_) result.push_back(predict_performance(candidate->info(), code_.traits));
    return result;
  }

  [[nodiscard]] assignment assign(device* to, std::int64_t from, std::int64_t until) const {
    std::vector<ir::box> boxes;
    ir::for_each_box(call_.range, from, until, [&](const ir::box& part) { boxes.push_back(part); });
    return {to, from, until, ir::find_footprint(code_.kernel, code_.shape, call_.bound, boxes)};
  }

  std::vector<assignment> share_out() {
    const std::int64_t items = call_.range.items();
    const std::int64_t unit = call_.rank == 1 ? 1 : call_.range.extent(ir::column_dimension);
    const std::vector<scheduler::interval> intervals = call_.wanted.sharing == schedule::predicted
                                                           ? scheduler::split_in_proportion(items / unit, predictions())
                                                           : scheduler::split_evenly(items / unit, able_.size());
    why_idle_ = fmt::format("the schedule gave it none of the {} {}", items / unit, call_.rank == 1 ? "items" : "rows");
    std::vector<assignment> plan;
    for (std::size_t k = 0; k < able_.size(); ++k) {
      if (intervals[k].first == intervals[k].last) continue;
      plan.push_back(assign(able_[k], intervals[k].first * unit, intervals[k].last * unit));
    }
    std::vector<const ir::footprint*> regions;
    regions.reserve(plan.size());
    for (const assignment& part : plan) regions.push_back(&part.regions);
    const std::optional<ir::id> conflict = ir::find_conflict(regions);
    if (!conflict) return plan;

    const detail::site& where = code_.kernel[*conflict].where;
    why_idle_ = fmt::format(
        "the write at {}:{} cannot be proved disjoint from what other chunks touch, so one device runs the launch; if "
        "it is, say so with yoke::disjoint",
        where.file, where.line);
    return {assign(best_alone(), 0, items)};
  }

  /// The host needs no copies, which the clock model does not count.
  [[nodiscard]] device* best_alone() const {
    if (able_.front() == &devices::host()) return able_.front();
    const std::vector<double> speeds = predictions();
    return able_[static_cast<std::size_t>(std::max_element(speeds.begin(), speeds.end()) - speeds.begin())];
  }

  /// False if the device had to be dropped.
  bool prepare(assignment& part) {
    std::string reason = part.device->why_too_large(part.regions);
    try {
      if (reason.empty()) part.code = &code_.code_for(*part.device, call_);
    } catch (const device_error& failure) {
      if (part.device == &devices::host()) throw;
      reason = fmt::format("it could not build the kernel: {}", failure.what());
    }
    if (reason.empty()) return true;
    leave_out(*part.device, reason);
    std::erase(able_, part.device);
    return false;
  }

  variant& code_;
  launch& call_;
  std::vector<device*> able_;
  std::string why_idle_;
};

}  // namespace

std::vector<assignment> plan_launch(variant& code, launch& call) { return planner(code, call).run(); }

}  // namespace yoke::runtime

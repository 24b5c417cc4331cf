#include "execution/round_division.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "execution/fitness.hpp"
#include "execution/recent_launches.hpp"
#include "programs/device_rating.hpp"

namespace yoke::runtime {
namespace {

using ir::interval;

bool is_static(const settings& wanted) {
  return wanted.sharing == schedule::even || wanted.sharing == schedule::predicted;
}

}  // namespace

std::int64_t unit_of(const launch_request& call) {
  return is_static(call.wanted) && call.rank > 1 ? call.range.extent(ir::column_dimension) : flexible_unit(call);
}

round_division::round_division(kernel_state& code, const launch& call, const launch_buffers& buffers,
                               const survey& data, std::span<const participant> devices, interval items)
    : work{.total = call.range.items(),
           .items = items,
           .unit = unit_of(call),
           .irregular = code.irregular,
           .is_opaque = code.kernel.foreign != nullptr},
      code_(code),
      call_(call),
      buffers_(buffers),
      data_(data),
      devices_(devices) {
  std::vector<devices::device*> all;
  all.reserve(devices.size());
  for (const participant& own : devices) all.push_back(own.device);
  describe_data(all);
  code.learned.with(all, [&](scheduler::history& known) { decide(known); });
}

void round_division::describe_data(std::span<devices::device* const> all) {
  const bool has_choice = call_.wanted.automatic && all.size() > 1 && all[0]->is_host() && !buffers_.empty();
  const buffers_home home = has_choice ? find_buffers_home(code_, call_, all) : buffers_home();
  work.base = home.base;
  const bool is_splittable = devices_.size() > 1 && !data_.conflict;
  double largest = 0;
  for (std::size_t alias = 0; alias < data_.aliases.size(); ++alias) {
    const alias_survey& seen = data_.aliases[alias];
    if (seen.hull.size() == 0) continue;
    scheduler::data_use& use = work.data.emplace_back(seen.bytes);
    buffer_state* buffer = buffers_.of(alias);
    if (buffer == nullptr) continue;
    for (const participant& own : devices_) {
      if (!own.data || !own.data->plan.aliases[alias].is_kept()) continue;
      use.held.resize(std::max(use.held.size(), own.model.key + 1));
      use.held[own.model.key].emplace();
    }
    use.stays_only_whole = seen.is_interleaved && is_splittable;
    use.is_shared = std::ranges::count(home.shared, buffer->bytes) > 0;
    buffer->describe(seen.hull, use);
    if (use.held.empty() || use.stays_only_whole || use.read + use.written <= largest) continue;
    if (std::vector<double> split = buffer->last_split(); !split.empty()) {
      work.previous = std::move(split);
      largest = use.read + use.written;
    }
  }
}

std::vector<interval> round_division::static_shares() const {
  const auto takes_part = [&](std::size_t k) { return !call_.wanted.automatic || taken.shares[k].size() > 0; };
  std::vector<double> weights;
  for (std::size_t k = 0; k < devices_.size(); ++k) {
    if (takes_part(k)) weights.push_back(clock_rating(devices_[k].device->info(), code_.traits));
  }
  const std::int64_t units = (work.items.size() - 1) / work.unit + 1;
  const std::vector<interval> parts = call_.wanted.sharing == schedule::predicted
                                          ? scheduler::split_in_proportion(units, weights)
                                          : scheduler::split_evenly(units, weights.size());
  const auto position = [&](std::int64_t unit) {
    return unit == units ? work.items.last : work.items.first + unit * work.unit;
  };
  std::vector<interval> shares(devices_.size());
  for (std::size_t k = 0, next = 0; k < shares.size(); ++k) {
    if (!takes_part(k)) continue;
    shares[k] = {position(parts[next].first), position(parts[next].last)};
    ++next;
  }
  return shares;
}

std::optional<ir::id> round_division::conflict_between_shares() const {
  std::list<ir::footprint> regions;
  std::vector<const ir::footprint*> all;
  all.reserve(taken.shares.size());
  for (const interval& part : taken.shares)
    all.push_back(&regions.emplace_back(code_.footprint(call_, part.first, part.last)));
  return ir::find_conflict(all);
}

void round_division::decide(scheduler::history& known) {
  std::vector<scheduler::device_model> models;
  models.reserve(devices_.size());
  for (const participant& own : devices_) models.push_back(own.model);
  const bool automatic = call_.wanted.automatic;
  conflict_ = is_static(call_.wanted) && !automatic ? std::nullopt : data_.conflict;
  taken = automatic ? choose(known, work, models, !conflict_) : use_all(known, work, models);
  if (call_.wanted.sharing != schedule::adaptive) {
    taken.shares = static_shares();
    if (is_static(call_.wanted) && taken.is_shared()) conflict_ = conflict_between_shares();
  }
  if (!conflict_ || !taken.is_shared()) return;
  // The host needs no copies, and cannot fail.
  if (devices_.front().device->is_host()) {
    taken.shares.assign(devices_.size(), {});
    taken.shares.front() = work.items;
  } else {
    taken = choose(known, work, models, false);
  }
}

std::string round_division::why_idle(std::size_t position) const {
  if (conflict_ && code_.kernel.foreign) {
    return fmt::format(
        "argument {} is written where other work-groups may read or write, so one device runs the launch; if they do "
        "not, give it a split or say so with yoke::disjoint",
        code_.kernel[*conflict_].immediate + 1);
  }
  if (conflict_) {
    const detail::site& where = code_.kernel[*conflict_].where;
    return fmt::format(
        "the write at {}:{} cannot be proved disjoint from what other chunks touch, so one device runs the launch; if "
        "it is, say so with yoke::disjoint",
        where.file, where.line);
  }
  if (!call_.wanted.automatic) {
    return fmt::format("the schedule gave it none of the {} {}", work.items.size() / work.unit,
                       work.unit == 1 ? "items" : "rows");
  }
  if (taken.trial) return "this launch tries out how the others do without it";
  const scheduler::cost alone = cost_of(work, taken.devices[position], work.items, scheduler::horizon::long_run);
  return fmt::format(
      "it would not shorten the launch's {:.3f} ms: alone it would take {:.3f} to start, {:.3f} to move data and "
      "{:.3f} to compute",
      1e3 * taken.seconds, 1e3 * alone.chunk,
      1e3 * (alone.common + alone.moving + alone.in + alone.out + alone.deferred), 1e3 * alone.compute);
}

std::unique_ptr<scheduler::policy> round_division::make_policy() const {
  if (call_.wanted.sharing == schedule::adaptive) return scheduler::policy_for(work, taken);
  return (call_.wanted.sharing == schedule::farm && taken.is_shared() ? scheduler::farm : scheduler::fixed_shares)(
      work, taken.devices, taken.shares);
}

void round_division::learn(const std::vector<scheduler::observation>& seen, double seconds) const {
  // How long a fixed split took says nothing about the adaptive one.
  const bool is_telling = call_.wanted.automatic || call_.wanted.sharing == schedule::adaptive;
  code_.learned.with({}, [&](scheduler::history& known) {
    scheduler::learn(known, work, taken, seen, is_telling ? std::optional(seconds) : std::nullopt);
  });
  code_.learned.note_seconds(seconds);
  for (std::size_t k = 0; k < seen.size(); ++k) {
    if (!devices_[k].data || seen[k].compute_seconds <= 0) continue;
    std::atomic<double>& best = state_of(devices_[k].data->device).best_speedup;
    best = std::max<double>(best, code_.usage.expected_host_seconds(1) * seen[k].full_items / seen[k].compute_seconds);
  }
  if (work.items.size() != work.total || buffers_.empty()) return;
  std::vector<double> split(devices_.back().model.key + 1);
  for (std::size_t k = 0; k < seen.size(); ++k)
    split[devices_[k].model.key] = static_cast<double>(seen[k].items) / static_cast<double>(work.total);
  for (std::size_t alias = 0; alias < data_.aliases.size(); ++alias) {
    if (buffers_.of(alias) != nullptr && !data_.aliases[alias].is_common) buffers_.of(alias)->remember_split(split);
  }
}

}  // namespace yoke::runtime

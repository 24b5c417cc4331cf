#include "execution/recent_launches.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "decision.hpp"
#include "execution/fitness.hpp"
#include "fork_gate.hpp"
#include "hashing.hpp"

namespace yoke::runtime {
namespace {

struct array_use {
  std::int64_t address;
  double bytes;  ///< What would be copied for it, which for a scattered access is the whole array.
  bool reads;
  bool writes;
};

/// Launches of one kernel on the same arrays, with about as many items.
struct launch_kind {
  std::weak_ptr<kernel_state> kernel;
  std::int64_t items;
  bool is_bound_to_host;
  std::vector<array_use> arrays{};
};

/// Noting a launch of a known kind allocates nothing, and looks nothing up but its kind.
struct launch_log {
  static constexpr std::size_t length = 128;

  support::mutex mutex;
  std::unordered_map<std::uint64_t, launch_kind> kinds;
  std::array<std::uint64_t, length> latest{};  ///< Keys of `kinds`, in a ring.
  std::size_t count = 0;
};

/// Never destroyed: globals may launch.
launch_log& the_log() {
  static auto* const only = new launch_log;
  return *only;
}

/// A kernel's launches of unlike sizes, as over a search's frontier, may prefer different devices, as two kernels may.
std::size_t identity_of(const kernel_state& code, std::int64_t items) {
  constexpr std::size_t size_classes = 64;
  return code.serial * size_classes + static_cast<std::size_t>(scheduler::size_class_of(items));
}

launch_kind kind_of(kernel_state& code, const launch_request& call) {
  launch_kind kind{code.weak_from_this(), call.range.items(), !call.wanted.automatic};
  const ir::footprint regions = code.footprint(call, 0, kind.items);
  for (std::size_t alias = 0; alias < regions.size(); ++alias) {
    const std::int64_t needed = devices::needed_by(regions[alias]).total();
    const std::int64_t written = ir::intervals_around(regions[alias].writes).total();
    if (needed + written == 0) continue;
    kind.arrays.push_back({ir::address_of(call.bound.arrays[alias]), static_cast<double>(std::max(needed, written)),
                           needed > 0, written > 0});
  }
  return kind;
}

/// Puts the log into the scheduler's terms.
class past_builder {
 public:
  past_builder(const settings& wanted, std::span<devices::device* const> places) : wanted_(wanted), places_(places) {
    for (const devices::device* place : places) links.push_back(link_model_of(*place, wanted));
  }

  void add(std::uint64_t key, const launch_kind& kind) {
    auto known = static_cast<std::size_t>(std::ranges::find(keys_, key) - keys_.begin());
    if (known == keys_.size()) {
      const std::shared_ptr<kernel_state> kernel = kind.kernel.lock();
      if (!kernel) return;
      keys_.push_back(key);
      past.launches.push_back(describe(*kernel, kind));
    }
    past.order.push_back(known);
  }

  scheduler::recent_past past;
  std::vector<scheduler::device_model> links;
  std::vector<ir::interval> buffers;  ///< Parallel to those of `past`.

 private:
  std::size_t position_of(buffer_state& buffer) {
    const auto known = static_cast<std::size_t>(std::ranges::find(buffers, buffer.bytes) - buffers.begin());
    if (known == buffers.size()) {
      buffers.push_back(buffer.bytes);
      past.buffers.push_back(buffer.describe(links));
    }
    return known;
  }

  /// A kernel that is too short to have been built yet will be once its buffers have moved.
  bool may_run(kernel_state& kernel, const launch_kind& kind, const devices::device& device) const {
    if (device.is_host()) return true;
    const device_preparation& prepared = kernel.usage.preparation_for(wanted_);
    if (kind.is_bound_to_host || prepared.now == device_preparation::stage::asked) return false;
    return prepared.now == device_preparation::stage::unasked || std::ranges::count(prepared.result.able, &device) > 0;
  }

  scheduler::past_launch describe(kernel_state& kernel, const launch_kind& kind) {
    scheduler::past_launch launch{.kernel = identity_of(kernel, kind.items)};
    double streamed = 0;
    for (const auto& [address, bytes, reads, writes] : kind.arrays) {
      if (const std::shared_ptr<buffer_state> buffer = buffer_state::at(address)) {
        launch.accesses.push_back({position_of(*buffer), bytes, reads, writes});
      } else {
        streamed += bytes * ((reads ? 1 : 0) + (writes ? 1 : 0));
      }
    }
    std::vector<scheduler::device_model> models = links;
    for (std::size_t k = 0; k < models.size(); ++k) models[k].item_seconds = kernel.learned.first_guess(*places_[k]);
    const auto seconds_by = [&](const scheduler::history& known, bool shared) {
      std::vector<double> seconds;
      for (const scheduler::device_model& own : corrected(known, {.total = kind.items}, models, shared)) {
        seconds.push_back(own.launch_seconds + own.item_seconds * static_cast<double>(kind.items) +
                          (streamed > 0 ? own.copy_seconds + streamed * own.byte_seconds : 0));
        if (!may_run(kernel, kind, *places_[seconds.size() - 1])) seconds.back() = INFINITY;
      }
      return seconds;
    };
    kernel.learned.with(places_, [&](scheduler::history& known) {
      launch.seconds = seconds_by(known, false);
      if (!kernel.usage.can_share || std::ranges::count(launch.seconds, INFINITY) + 1 == std::ssize(models)) return;
      double rate = 0;
      for (const double seconds : seconds_by(known, true)) rate += 1 / seconds;
      const scheduler::samples& correction = known.at(kind.items).correction;
      launch.seconds_together = (correction.count() > 0 ? correction.typical() : 1) / rate;
    });
    return launch;
  }

  const settings& wanted_;
  std::span<devices::device* const> places_;
  std::vector<std::uint64_t> keys_;  ///< Parallel to the launches of `past`.
};

}  // namespace

void note_recent_launch(kernel_state& code, const launch_request& call) {
  std::uint64_t key = identity_of(code, call.range.items());
  support::mix(key, call.wanted.automatic);
  for (const detail::memory& array : call.bound.arrays) support::mix(key, ir::address_of(array));
  launch_log& log = the_log();
  // The log is only a hint, so no launch waits for it.
  const std::unique_lock lock(log.mutex, std::try_to_lock);
  if (!lock) return;
  log.latest[log.count++ % log.length] = key;
  if (log.kinds.contains(key)) return;
  if (log.kinds.size() >= 4 * log.length)
    std::erase_if(log.kinds, [&](const auto& kind) { return std::ranges::count(log.latest, kind.first) == 0; });
  log.kinds.emplace(key, kind_of(code, call));
}

buffers_home find_buffers_home(const kernel_state& code, const launch_request& call,
                               std::span<devices::device* const> places) {
  past_builder builder(call.wanted, places);
  {
    launch_log& log = the_log();
    const std::lock_guard lock(log.mutex);
    for (std::size_t k = log.count - std::min(log.count, log.length); k < log.count; ++k)
      builder.add(log.latest[k % log.length], log.kinds.at(log.latest[k % log.length]));
  }
  const scheduler::home_choice choice = find_home(builder.past, identity_of(code, call.range.items()), builder.links);
  buffers_home found{choice.base, {}};
  for (std::size_t k = 0; k < builder.buffers.size(); ++k) {
    if (choice.is_shared[k]) found.shared.push_back(builder.buffers[k]);
  }
  return found;
}

}  // namespace yoke::runtime

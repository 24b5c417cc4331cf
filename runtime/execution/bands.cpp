#include "execution/bands.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "data/launch_buffers.hpp"
#include "hashing.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "planning/band_plan.hpp"

namespace yoke::runtime {
namespace {

/// What one core can count on, of its own caches and of those that it shares.
constexpr std::int64_t near_bytes = std::int64_t{2} << 20;
constexpr std::int64_t bytes_of_band = std::int64_t{128} << 10;
constexpr std::int64_t most_bands = 4096;
constexpr std::int64_t fewest_bands_for_thread = 16;
constexpr std::size_t longest_chain = 16;

/// About what the launch moves to and from memory.
std::int64_t bytes_moved(const ready_launch& own) {
  const auto arrays = own.call->bound.arrays;
  std::int64_t bytes = 0;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    if (own.code->kernel.arrays[k].alias == k) bytes += arrays[k].count * arrays[k].stride;
  }
  const double accessed = own.code->traits.bytes_per_item * static_cast<double>(own.call->range.items());
  return static_cast<std::int64_t>(std::min(static_cast<double>(bytes), accessed));
}

/// Whether its time goes to memory. Others gain nothing, and balance better by themselves.
bool waits_on_memory(const ready_launch& own) {
  constexpr double most_operations_for_byte = 32;
  const characteristics& traits = own.code->traits;
  const std::int64_t bytes = bytes_moved(own);
  return bytes > near_bytes * devices::host_thread_count() && !traits.uses_atomics &&
         traits.operations_per_item * static_cast<double>(own.call->range.items()) <
             most_operations_for_byte * static_cast<double>(bytes);
}

bool suits_bands(const ready_launch& own) {
  if (!waits_on_memory(own) || foreseen_device(own) != &devices::host()) return false;
  const launch_buffers buffers(*own.code, *own.call, launch_buffers::which::needing_care);
  return buffers.are_home() && !buffers.need_checking();
}

/// Equal for launches that touch the same bytes of buffers with the same items.
std::uint64_t key_of_bands(const ready_launch& own, std::int32_t bands) {
  std::uint64_t key = own.code->hash_of_accesses(*own.call, ir::of_arrays::all);
  for (const detail::memory& array : own.call->bound.arrays)
    support::mix(key, bands, array.life.counter != nullptr ? ir::address_of(array) : 0);
  return key;
}

/// Values by their hashes. It is emptied when it is full.
template <class Value>
class memo {
 public:
  /// Nothing if the key is new. Otherwise its value, which may be null.
  std::optional<std::shared_ptr<const Value>> find(std::uint64_t key) {
    const std::lock_guard lock(mutex_);
    const auto known = values_.find(key);
    return known == values_.end() ? std::nullopt : std::optional(known->second);
  }

  std::shared_ptr<const Value> keep(std::uint64_t key, std::shared_ptr<const Value> value) {
    constexpr std::size_t most_values = 64;
    const std::lock_guard lock(mutex_);
    if (values_.size() == most_values) values_.clear();
    return values_[key] = std::move(value);
  }

  /// Never destroyed: globals may launch.
  static memo& only() {
    static auto* const all = new memo;
    return *all;
  }

 private:
  support::mutex mutex_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const Value>> values_;
};

/// Finding a launch's regions takes about as long as running it, so this is null the first time.
std::shared_ptr<const band_regions> regions_if_repeated(const ready_launch& own, std::uint64_t key, std::int32_t bands,
                                                        const devices::executable& compiled) {
  auto& known = memo<band_regions>::only();
  const auto found = known.find(key);
  if (!found) return known.keep(key, nullptr);
  if (*found) return *found;
  const ir::box& range = own.call->range;
  const std::int64_t each = range.items() / bands;
  const std::int64_t row = range.extent(ir::column_dimension);
  const std::int64_t step = compiled.grain_for(range).step;
  const std::int64_t unit = step > row && step <= each ? step : row <= each ? row : std::min(step, each);
  return known.keep(key, std::make_shared<band_regions>(*own.code, *own.call, bands, unit));
}

class banded_chain {
 public:
  explicit banded_chain(const ready_launch& first) : bands_(bands_for(first)) {}

  /// False if the chain must end before it.
  bool admit(ready_launch& next) {
    if (next.call->range.items() < bands_ || (!launches_.empty() && !suits_bands(next))) return false;
    devices::executable& compiled = next.code->code_for(devices::host(), *next.call);
    const std::uint64_t key = key_of_bands(next, bands_);
    std::shared_ptr<const band_regions> regions = regions_if_repeated(next, key, bands_, compiled);
    if (!regions) return false;
    support::mix(key_, key);
    launches_.push_back(&next);
    compiled_.push_back(&compiled);
    regions_.push_back(std::move(regions));
    return true;
  }

  std::size_t run() {
    if (launches_.size() < 2) return 0;
    const std::shared_ptr<const band_plan> plan = find_plan();
    if (plan->launches < 2) return 0;
    launches_.resize(plan->launches);
    const support::clock::time_point began = support::clock::now();
    note_writes();
    for (const auto& lists : plan->phases) {
      devices::run_on_host_threads(std::ssize(lists), 1, [&](std::int64_t from, std::int64_t to) {
        const devices::single_thread_scope here;
        for (std::int64_t k = from; k < to; ++k) run_steps(lists[static_cast<std::size_t>(k)]);
      });
    }
    note_writes();
    note_joint_run(launches_, devices::host(), {began, support::clock::now()});
    return launches_.size();
  }

 private:
  /// A power of two, so that the chains of one program mostly agree.
  static std::int32_t bands_for(const ready_launch& first) {
    const std::int64_t bands = std::max(std::min(bytes_moved(first) / bytes_of_band, most_bands),
                                        2 * fewest_bands_for_thread * devices::host_thread_count());
    return static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint64_t>(bands)));
  }

  [[nodiscard]] std::shared_ptr<const band_plan> find_plan() const {
    auto& known = memo<band_plan>::only();
    if (const auto found = known.find(key_)) return *found;
    // Several stretches for each thread even out their speeds, but leave more wedges.
    constexpr std::int32_t long_stretch = 256;
    const auto threads = static_cast<std::int32_t>(devices::host_thread_count());
    const std::int32_t stretches = threads * std::clamp(bands_ / (threads * long_stretch), 1, 4);
    std::vector<const band_regions*> regions;
    regions.reserve(regions_.size());
    for (const auto& own : regions_) regions.push_back(own.get());
    return known.keep(key_, std::make_shared<band_plan>(plan_bands(regions, stretches, near_bytes)));
  }

  void run_steps(const std::vector<band_step>& steps) const {
    for (const band_step& step : steps) {
      const auto k = static_cast<std::size_t>(step.launch);
      const std::span cuts = std::span(regions_[k]->cuts).subspan(static_cast<std::size_t>(step.band));
      compiled_[k]->run({launches_[k]->call->bound, launches_[k]->call->range, cuts[0], cuts[1]});
    }
  }

  /// Before and after, as around any chunk on the host.
  void note_writes() const {
    for (const ready_launch* own : launches_) {
      const launch_buffers buffers(*own->code, *own->call, launch_buffers::which::needing_care);
      if (!buffers.empty()) buffers.after_host(own->code->footprint(*own->call, 0, own->call->range.items()));
    }
  }

  const std::int32_t bands_;
  std::uint64_t key_ = 0;
  std::vector<ready_launch*> launches_;
  std::vector<devices::executable*> compiled_;
  std::vector<std::shared_ptr<const band_regions>> regions_;
};

}  // namespace

std::size_t run_in_bands(launch_list all) {
  if (all.size() < 2 || !suits_bands(*all[0]) || !suits_bands(*all[1])) return 0;
  banded_chain chain(*all[0]);
  for (ready_launch* next : all.first(std::min(all.size(), longest_chain))) {
    if (!chain.admit(*next)) break;
  }
  return chain.run();
}

}  // namespace yoke::runtime

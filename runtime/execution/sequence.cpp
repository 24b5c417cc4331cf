#include "execution/sequence.hpp"

#include <algorithm>

#include "accelerator/signal_guard.hpp"
#include "execution/automatic.hpp"
#include "execution/device_state.hpp"
#include "execution/fitness.hpp"
#include "hashing.hpp"
#include "planning/sequence_plan.hpp"

namespace yoke::runtime {
namespace {

using devices::accelerator;
using devices::accelerator_code;

/// A longer launch does not notice its own wait, and by itself it is timed, tuned and shared.
constexpr double longest_queued = 1e-3;
/// Copies of more would be worth overlapping with the kernels.
constexpr std::int64_t largest_view = std::int64_t{256} << 10;

/// A kernel's code for the device, and how long a launch of that size takes there.
struct timed_code {
  const kernel_state* of;
  std::int64_t items;
  std::string_view devices_text;
  accelerator_code* compiled = nullptr;  ///< Null if such a launch does not suit a sequence.
  double seconds = 0;
};

timed_code time_on(accelerator& device, const ready_launch& next) {
  timed_code found{next.code, next.call->range.items(), next.call->wanted.devices_text};
  const std::optional<double> item_seconds = next.code->learned.with(
      std::array<devices::device*, 1>{&device},
      [&](const scheduler::history& known) { return known.item_seconds_alone(found.items, device.number()); });
  found.seconds = item_seconds.value_or(longest_queued) * static_cast<double>(found.items);
  if (found.seconds < longest_queued) found.compiled = static_cast<accelerator_code*>(next.code->compiled.find(device));
  return found;
}

class launch_sequence {
 public:
  launch_sequence(accelerator& device, const settings& wanted)
      : device_(device), link_(device.connect()), copies_(needs_copies(device, wanted)) {}

  /// False if the launch must wait for those before it.
  bool admit(const ready_launch& next) {
    const timed_code kernel = look_up(next);
    if (is_closed_ || kernel.compiled == nullptr || needs_copies(device_, next.call->wanted) != copies_) return false;
    if (!members_.empty() && !is_safe_on_any_input(next, *kernel.compiled)) return false;
    const std::size_t slots_before = slots_.size();
    sequence_member added{next.code, next.call, &kernel.compiled->shapes(), slot_of_alias_.size()};
    slot_of_alias_.resize(added.first_alias + next.call->bound.arrays.size(), no_slot);
    added.has_whole_inputs = next.code->has_roaming_inputs();
    for (const std::uint32_t alias : kernel.compiled->aliases()) {
      const std::size_t slot = slot_of_alias_[added.first_alias + alias] = find_slot(next, alias);
      if (slot == no_slot) {
        slots_.resize(slots_before);
        slot_of_alias_.resize(added.first_alias);
        return false;
      }
      added.has_whole_inputs &= next.code->written[alias] || slots_[slot].is_whole;
      is_closed_ |= next.code->written[alias] && !slots_[slot].buffer;
    }
    has_views_ = std::ranges::any_of(slots_, [](const data_slot& slot) { return !slot.buffer; });
    if (members_.empty()) limits_ = limits_of(device_, *link_, *kernel.compiled, next.call->wanted);
    limits_.private_bytes = std::max(limits_.private_bytes, kernel.compiled->private_bytes());
    support::mix(key_, plan_key(*next.code, *next.call, limits_,
                                added.has_whole_inputs ? ir::of_arrays::written : ir::of_arrays::all));
    members_.push_back(added);
    compiled_.push_back(kernel.compiled);
    seconds_ += kernel.seconds;
    longest_ = std::max(longest_, kernel.seconds);
    return true;
  }

  /// `all` begins with those that were admitted.
  std::size_t run(launch_list all) {
    if (members_.size() < 2) return 0;
    // What the launches overwrite may have to be saved first, which takes about as long as one of them.
    const double waits_saved = static_cast<double>(members_.size() - 1) * device_.figures().command_seconds;
    if ((limits_.saves_copies || !copies_) && longest_ > waits_saved) return 0;
    std::vector<std::shared_ptr<buffer_state>> by_slot;
    by_slot.reserve(slots_.size());
    for (const data_slot& slot : slots_) by_slot.push_back(slot.buffer);
    const launch_buffers buffers(by_slot);
    kept_plan* const kept = find_plan(buffers);
    return kept == nullptr ? 0 : run_plan(*kept, buffers, all.first(members_.size()));
  }

 private:
  /// One buffer, or one alias set of other memory.
  struct data_slot {
    std::shared_ptr<buffer_state> buffer;
    detail::memory first_array;
    bool is_whole = false;  ///< The device has all of the buffer.
    bool is_shareable = false;
  };

  // Under `auto`, those that follow stay with the first unless the host would be done before the device could answer.
  timed_code look_up(const ready_launch& next) {
    const auto known = std::ranges::find_if(kernels_, [&](const timed_code& own) {
      return own.of == next.code && own.items == next.call->range.items() &&
             own.devices_text == next.call->wanted.devices_text;
    });
    if (known != kernels_.end() && !next.call->prints && !next.call->given->is_slight) return *known;
    timed_code found = time_on(device_, next);
    const double on_host = next.code->usage.expected_host_seconds(found.items) + 2 * device_.figures().trip_seconds;
    const bool follows = next.call->wanted.automatic && !next.call->prints && found.seconds <= on_host &&
                         auto_may_use(device_, *next.code, *next.call);
    if (!follows && foreseen_device(next) != &device_) found.compiled = nullptr;
    return kernels_.emplace_back(found);
  }

  /// After a failure it may get any input, and must still end and stay in its arrays.
  [[nodiscard]] bool is_safe_on_any_input(const ready_launch& next, const accelerator_code& compiled) const {
    return device_.traits().failures_take_the_context || !compiled.is_steered_by_data() ||
           (!next.code->traits.has_open_loop && next.call->given->check_bounds);
  }

  std::size_t find_slot(const ready_launch& next, std::uint32_t alias) {
    const detail::memory& array = next.call->bound.arrays[alias];
    const std::int64_t address = ir::address_of(array);
    const auto known = std::ranges::find_if(slots_, [&](const data_slot& slot) {
      return slot.buffer && slot.buffer->bytes.first <= address && address < slot.buffer->bytes.last;
    });
    if (known != slots_.end()) return static_cast<std::size_t>(known - slots_.begin());
    const std::shared_ptr<buffer_state> buffer = array.count == 0 ? nullptr : buffer_state::at(address);
    if (!buffer) return find_slot_of_view(next, alias);
    // A lazy driver finds out at a block's first command that memory is short, and that must not spoil other launches.
    if (buffer->needs_checking() || (copies_ && !buffer->last_use_in(*link_))) return no_slot;
    support::mix(key_, buffer->bytes.first, buffer->bytes.last);
    slots_.push_back({buffer, array, copies_ ? buffer->is_whole_in(*link_) : buffer->is_home()});
    return slots_.size() - 1;
  }

  std::size_t find_slot_of_view(const ready_launch& next, std::uint32_t alias) {
    const detail::memory& array = next.call->bound.arrays[alias];
    const bool is_written = next.code->written[alias];
    for (std::size_t k = 0; k < next.call->bound.arrays.size(); ++k) {
      if (next.code->kernel.arrays[k].alias == alias && ir::extent_of(next.call->bound.arrays[k]) > largest_view)
        return no_slot;
    }
    // An earlier launch might read what this one writes, and could then not run again.
    if (is_written && has_views_) return no_slot;
    const auto known = std::ranges::find_if(
        slots_, [&](const data_slot& slot) { return slot.is_shareable && slot.first_array == array; });
    if (known != slots_.end() && !is_written) return static_cast<std::size_t>(known - slots_.begin());
    slots_.push_back({nullptr, array, false, !is_written});
    return slots_.size() - 1;
  }

  kept_plan* find_plan(const launch_buffers& buffers) {
    device_state& state = state_of(device_);
    if (const auto known = state.plans.find(key_); known != state.plans.end()) return known->second.get();
    guard_.emplace();
    return state.keep(key_, device_, plan_sequence(members_, slot_of_alias_, buffers.facts_for(*link_), limits_));
  }

  std::span<const devices::queued_launch> list_launches(const kept_plan& kept,
                                                        std::span<const devices::array_place> by_slot) {
    places_.resize(slot_of_alias_.size());
    for (std::size_t k = 0; k < places_.size(); ++k) {
      if (slot_of_alias_[k] != no_slot) places_[k] = by_slot[slot_of_alias_[k]];
    }
    list_.reserve(members_.size());
    for (std::size_t k = 0; k < members_.size(); ++k) {
      const ir::bindings& bound = members_[k].call->bound;
      const devices::launch_shape& planned = kept.chunk.plan.commands[k];
      const devices::grouping_choice grouping = compiled_[k]->chooser().choose(*link_, {&planned, 1}, bound, false);
      if (grouping.is_first_use && !guard_) guard_.emplace();
      list_.push_back(compiled_[k]->regroup(*link_, grouping, planned, bound,
                                            std::span(places_).subspan(members_[k].first_alias, bound.arrays.size())));
    }
    return list_;
  }

  std::size_t run_plan(kept_plan& kept, const launch_buffers& buffers, launch_list all) {
    launch& first = *all[0]->call;
    std::vector<detail::memory> first_arrays;
    first_arrays.reserve(slots_.size());
    for (const data_slot& slot : slots_) first_arrays.push_back(slot.first_array);
    const auto run = [&](std::optional<devices::chunk_run>& running) {
      running.emplace(*link_, kept.chunk.plan, kept.chunk.placements, first_arrays,
                      [&](std::span<const devices::array_place> by_slot) { return list_launches(kept, by_slot); });
      const devices::chunk_record record = running->finish(running->started() + support::duration_of(seconds_));
      if (record.commands == members_.size()) {
        kept.data.commit(kept.chunk);
      } else {
        kept.data.commit_part(
            kept.chunk, written_by_sequence(std::span(members_).first(record.commands), slot_of_alias_, slots_.size()));
      }
      return record;
    };
    fetch_count fetched;
    std::optional<devices::chunk_record> record;
    try {
      record = kept.run(link_, buffers, first, fetched, run);
    } catch (const data_lost_error&) {  // NOLINT(bugprone-empty-catch): the launch that needs the data will say so.
    }
    if (!record) {
      for (const ready_launch* own : all) own->call->begun.add({0, own->call->range.items()});
      count_fetches(first.outcome, fetched);
      return 0;
    }
    note_joint_run(all.first(record->commands), device_, {record->began, record->ended});
    first.outcome.shares[0].bytes_to_device = record->bytes_to_device;
    all[record->commands - 1]->call->outcome.shares[0].bytes_from_device = record->bytes_from_device;
    count_fetches(first.outcome, fetched);
    return record->commands;
  }

  accelerator& device_;
  std::shared_ptr<devices::connection> link_;
  const bool copies_;
  std::vector<timed_code> kernels_;
  std::vector<data_slot> slots_;
  std::vector<sequence_member> members_;
  std::vector<accelerator_code*> compiled_;  ///< Parallel to the members.
  std::vector<std::size_t> slot_of_alias_;   ///< For one member after another.
  std::vector<devices::array_place> places_;
  std::vector<devices::queued_launch> list_;
  device_limits limits_;
  std::uint64_t key_ = 0;
  double seconds_ = 0;
  double longest_ = 0;
  bool has_views_ = false;
  bool is_closed_ = false;  ///< The latest member writes a view, whose results only come back at the end.
  /// Some drivers compile again for each new shape of launch.
  std::optional<devices::signal_guard> guard_;
};

accelerator* device_to_lead(const ready_launch& first) {
  devices::device* const device = foreseen_device(first);
  return device == nullptr || device->is_host() ? nullptr : static_cast<accelerator*>(device);
}

}  // namespace

bool may_lead_sequence(const ready_launch& first) {
  accelerator* const device = device_to_lead(first);
  return device != nullptr && time_on(*device, first).compiled != nullptr;
}

std::size_t run_as_sequence(launch_list all) {
  accelerator* const device = all.size() < 2 ? nullptr : device_to_lead(*all[0]);
  device_turn turn;
  if (device == nullptr || !take_turn(*device, *all[0]->call, turn).empty() || !device->is_connected()) return 0;
  launch_sequence together(*device, all[0]->call->wanted);
  for (const ready_launch* next : all) {
    if (!together.admit(*next)) break;
  }
  return together.run(all);
}

}  // namespace yoke::runtime

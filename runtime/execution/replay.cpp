#include "execution/replay.hpp"

#include "accelerator/signal_guard.hpp"
#include "execution/device_state.hpp"
#include "execution/fitness.hpp"
#include "execution/share_account.hpp"
#include "hashing.hpp"

namespace yoke::runtime {
namespace {

class replaying {
 public:
  replaying(kernel_state& code, launch& call, devices::accelerator& device, const launch_buffers& buffers,
            devices::accelerator_code& compiled, double item_seconds)
      : code_(code),
        call_(call),
        device_(device),
        buffers_(buffers),
        compiled_(compiled),
        model_(model_of(device, compiled, call, item_seconds)),
        link_(device.connect()) {
    model_.measured = true;
  }

  bool run() {
    const auto items = static_cast<double>(call_.range.items());
    const double computing = model_.item_seconds * std::max(items, static_cast<double>(model_.fill));
    kept_plan* const kept = computing < chunk_seconds ? find_plan() : nullptr;
    if (kept == nullptr) return false;
    // Several chunks would overlap their copies, and pay for that with a launch each.
    constexpr double launches_to_hide = 8;
    const double copying = model_.byte_seconds * static_cast<double>(bytes_to_copy(*kept));
    if (copying > launches_to_hide * (model_.launch_seconds + 2 * model_.copy_seconds)) return false;
    buffers_.refuse_loans(kept->chunk.plan.regions, call_);

    share_account account(call_, device_, model_, (device_.figures().command_seconds + computing + copying) / items);
    const bool has_run = run_chunk(*kept, account);
    if (has_run) {
      add_share(call_.outcome, account.sum);
      // Only a task's event looks at these records afterwards, and they allocate.
      if (call_.is_watched()) call_.mark_done(kept->chunk.plan.items);
      learn(account);
    }
    count_fetches(call_.outcome, fetched_);
    return has_run;
  }

 private:
  [[nodiscard]] std::uint64_t key_for(const device_limits& limits, ir::of_arrays which) const {
    std::uint64_t key = plan_key(code_, call_, limits, which);
    for (std::size_t alias = 0; alias < call_.bound.arrays.size(); ++alias) {
      if (const buffer_state* buffer = buffers_.of(alias))
        support::mix(key, alias, buffer->bytes.first, buffer->bytes.last);
    }
    return key;
  }

  template <class Test>
  [[nodiscard]] bool holds_for_inputs(const Test& test) const {
    return std::ranges::all_of(compiled_.aliases(), [&](auto alias) { return code_.written[alias] || test(alias); });
  }

  // A loop may read another row in each launch. Where its inputs are whole on the device, one plan serves them all.
  kept_plan* find_plan() {
    const device_limits limits = limits_of(device_, *link_, compiled_, call_.wanted);
    const auto& plans = state_of(device_).plans;
    const std::uint64_t exact_key = key_for(limits, ir::of_arrays::all);
    if (const auto known = plans.find(exact_key); known != plans.end()) return known->second.get();
    const bool has_inputs = holds_for_inputs(
        [&](auto alias) { return buffers_.of(alias) != nullptr && buffers_.of(alias)->is_whole_in(*link_); });
    const std::uint64_t wide_key = key_for(limits, ir::of_arrays::written);
    if (const auto known = plans.find(wide_key); has_inputs && known != plans.end()) return known->second.get();

    std::optional<launch_plan> planned =
        plan_launch(code_, call_, buffers_.facts_for(*link_), limits, compiled_.shapes());
    if (!planned) return state_of(device_).keep(exact_key, device_, std::nullopt);
    if (compiled_.is_new_shape(planned->chunk.commands.front())) guard_.emplace();
    const bool is_wide = has_inputs && code_.has_roaming_inputs() && holds_for_inputs([&](auto alias) {
                           return planned->chunk.transfers[alias].where == devices::place::resident;
                         });
    for (const std::uint32_t alias : compiled_.aliases()) {
      if (!is_wide || code_.written[alias]) continue;
      // What this launch reads says nothing of the next.
      planned->chunk.regions[alias] = {};
      planned->chunk.transfers[alias].needed.clear();
    }
    return state_of(device_).keep(is_wide ? wide_key : exact_key, device_, std::move(planned));
  }

  [[nodiscard]] std::int64_t bytes_to_copy(const kept_plan& kept) const {
    std::int64_t bytes = 0;
    for (const std::uint32_t alias : compiled_.aliases()) {
      const devices::transfer_plan& transfers = kept.chunk.plan.transfers[alias];
      if (transfers.where == devices::place::resident) {
        bytes += buffers_.of(alias)->bytes_missing_in(*link_, transfers.needed);
      } else if (transfers.where == devices::place::window) {
        bytes += transfers.needed.total() + transfers.written.total();
      }
    }
    return bytes;
  }

  bool run_chunk(kept_plan& kept, share_account& account) {
    const ir::interval all = kept.chunk.plan.items;
    const auto work = [&](std::optional<devices::chunk_run>& running) {
      running.emplace(*link_, compiled_, kept.chunk.plan, kept.chunk.placements, call_.bound);
      // While the device works, this costs nothing.
      call_.outcome.shares.reserve(1);
      const devices::chunk_record record = running->finish(account.expected_end(all, running->started()));
      kept.data.commit(kept.chunk);
      return record;
    };
    const std::optional<devices::chunk_record> record = kept.run(link_, buffers_, call_, fetched_, work);
    if (record) account.add(all, *record);
    return record.has_value();
  }

  void learn(const share_account& account) {
    const std::int64_t items = call_.range.items();
    code_.learned.with({}, [&](scheduler::history& known) {
      learn_rate(known, items, model_, false, account.seen);
      known.at(items).seconds_since_trial += account.sum.seconds;
    });
    code_.learned.note_seconds(account.sum.seconds);
  }

  kernel_state& code_;
  launch& call_;
  devices::accelerator& device_;
  const launch_buffers& buffers_;
  devices::accelerator_code& compiled_;
  scheduler::device_model model_;
  std::shared_ptr<devices::connection> link_;
  fetch_count fetched_;
  /// Some drivers compile again for each new shape of launch.
  std::optional<devices::signal_guard> guard_;
};

}  // namespace

bool replay(kernel_state& code, launch& call, devices::accelerator& device, const launch_buffers& buffers) {
  // Whoever follows a launch's progress, or may stop it, is promised chunks that are sure to be short.
  if (call.given->progress || call.given->stop.stop_possible() || !call.done.empty()) return false;
  auto* const compiled = static_cast<devices::accelerator_code*>(code.compiled.find(device));
  if (compiled == nullptr || !device.is_connected()) return false;
  const std::optional<double> item_seconds = code.learned.with(
      std::array<devices::device*, 1>{&device},
      [&](const scheduler::history& known) { return known.item_seconds_alone(call.range.items(), device.number()); });
  return item_seconds && replaying(code, call, device, buffers, *compiled, *item_seconds).run();
}

}  // namespace yoke::runtime

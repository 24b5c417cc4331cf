#include "accelerator/chunk_run.hpp"

#include <algorithm>
#include <numeric>

#include "ir/float_mode.hpp"

namespace yoke::devices {

using support::clock;

chunk_run::chunk_run(connection& link, accelerator_code& code, const chunk_plan& plan,
                     std::span<const placement> placements, const ir::bindings& bound)
    : link_(link),
      chooser_(&code.chooser()),
      plan_(plan),
      placements_(placements),
      is_irreversible_(plan.is_unprotected),
      record_{.began = clock::now()} {
  start([&] {
    choose_grouping(bound);
    // A driver may refuse the second of a kernel's commands after it ran the first.
    take_memory(code.aliases(), code.places, bound.arrays, plan.commands.size() > 1);
    send_uploads(code.aliases(), code.places, code.is_steered_by_data());
    send_kernel(code, bound);
    send_downloads(code.aliases(), code.places);
  });
}

chunk_run::chunk_run(connection& link, const chunk_plan& plan, std::span<const placement> placements,
                     std::span<const detail::memory> first_arrays, launch_lister list)
    : link_(link), plan_(plan), placements_(placements), is_irreversible_(false), record_{.began = clock::now()} {
  start([&] {
    std::vector<std::uint32_t> slots(placements.size());
    std::iota(slots.begin(), slots.end(), 0);
    std::vector<array_place> places(slots.size());
    take_memory(slots, places, first_arrays, false);
    send_uploads(slots, places, true);
    send_sequence(list(places));
    send_downloads(slots, places);
  });
}

void chunk_run::start(support::function_ref<void()> send) {
  const ir::standard_float_mode mode;  // A CPU's driver may run the kernel on this thread.
  try {
    send();
  } catch (const device_error&) {
    failure_ = std::current_exception();
  } catch (const std::bad_alloc&) {
    failure_ = std::make_exception_ptr(device_error("the host has no memory left for its copies"));
  }
}

// Commands may still use the windows and the staging memory.
chunk_run::~chunk_run() {
  if (!is_quiet_) link_.drain();
}

// A build is no part of the chunk's time.
void chunk_run::choose_grouping(const ir::bindings& bound) {
  grouping_ = chooser_->choose(link_, plan_.commands, bound, true);
  if (grouping_.is_first_use) guard_.emplace();
  if (grouping_.seconds_to_build > 0) record_.began = clock::now();
}

void chunk_run::take_memory(std::span<const std::uint32_t> aliases, std::span<array_place> places,
                            std::span<const detail::memory> arrays, bool may_be_cut_short) {
  // A copy in device memory protects nothing where any failure takes that memory. But a refusal takes nothing.
  const bool copy_is_futile = link_.device.traits.failures_take_the_context && !may_be_cut_short;
  for (const std::uint32_t alias : aliases) {
    const transfer_plan& transfers = plan_.transfers[alias];
    if (transfers.where == place::window) {
      places[alias] = windows_.emplace_back(link_, transfers, arrays[alias]).place();
      continue;
    }
    const placement& at = placements_[alias];
    places[alias] = {&at.memory->memory, at.origin};
    if (at.saved.empty()) continue;
    if (transfers.where == place::resident && copy_is_futile) {
      is_irreversible_ = true;
    } else {
      saved_.emplace_back(link_, transfers.where, at);
    }
  }
}

void chunk_run::send_uploads(std::span<const std::uint32_t> aliases, std::span<const array_place> places,
                             bool trusts_its_input) {
  const bool is_alone = !plan_.has_siblings;
  for (const std::uint32_t alias : aliases) {
    if (plan_.transfers[alias].where != place::resident) continue;
    for (const ir::interval& part : placements_[alias].missing) {
      const ir::strided_set set{part.first, part.size()};
      link_.copies.upload(set, host_image::in_place(set), places[alias], is_alone, uploads_);
      record_.bytes_to_device += part.size();
    }
  }
  for (window_transfers& window : windows_) record_.bytes_to_device += window.upload(is_alone, uploads_);
  // A kernel may run although an upload failed. That is harmless only if it touches the same elements whatever it
  // reads, and what it writes can be taken back.
  if (is_irreversible_ || trusts_its_input) link_.copies.await_uploads(is_alone);
}

void chunk_run::add_kernel(fence sent, std::size_t commands) {
  if (kernel_.command) earlier_kernels_.push_back(std::move(kernel_));
  kernel_ = std::move(sent);
  record_.commands += commands;
}

void chunk_run::send_kernel(accelerator_code& code, const ir::bindings& bound) {
  for (saved_copy& copy : saved_) copy.send();
  earlier_kernels_.reserve(plan_.commands.size() - 1);
  for (const launch_shape& command : plan_.commands) {
    const queued_launch next = code.regroup(link_, grouping_, command, bound, code.places);
    add_kernel(link_.context->launch(*next.code, next.shape, bound, next.places, last_upload()), 1);
  }
}

void chunk_run::send_sequence(std::span<const queued_launch> launches) {
  for (saved_copy& copy : saved_) copy.send();
  earlier_kernels_.reserve(launches.size() - 1);
  try {
    while (record_.commands < launches.size()) {
      std::size_t count = 0;
      fence sent = link_.context->launch_first(launches.subspan(record_.commands),
                                               record_.commands == 0 ? last_upload() : nullptr, count);
      add_kernel(std::move(sent), count);
    }
  } catch (const driver_error&) {
    if (record_.commands == 0) throw;
  }
}

void chunk_run::send_downloads(std::span<const std::uint32_t> aliases, std::span<const array_place> places) {
  for (const std::uint32_t alias : aliases) {
    // What a CPU's driver writes in place is there once the kernel has ended. No other kernel may use the block
    // during such a download, so it goes into the kernels' stream.
    if (plan_.transfers[alias].where != place::host_memory || link_.device.info.shares_host_cores) continue;
    for (const ir::interval& part : plan_.transfers[alias].written) {
      const ir::strided_set set{part.first, part.size()};
      link_.copies.download(stream::kernels, set, places[alias], host_image::in_place(set), nullptr, downloads_);
    }
  }
  if (is_cut_short()) return;
  try {
    for (window_transfers& window : windows_) record_.bytes_from_device += window.download(kernel_, downloads_);
  } catch (const driver_error&) {
    if (!may_fetch_again()) throw;
    were_downloads_refused_ = true;
  }
}

// A kernel that cannot be undone cannot be run again either, so its windows' results are asked for once more.
bool chunk_run::may_fetch_again() const {
  return is_irreversible_ && std::ranges::count(plan_.transfers, place::host_memory, &transfer_plan::where) == 0;
}

bool chunk_run::has_ended() const { return failure_ || link_.context->has_ended(last_fence()); }

bool chunk_run::await_downloads(const wait_hint& hint) {
  bool arrived = !were_downloads_refused_;
  for (const fence& download : downloads_) {
    const fence_status status = link_.wait(download, hint);
    if (status.failure && !may_fetch_again()) throw driver_error(*status.failure);
    arrived = arrived && !status.failure;
  }
  return arrived;
}

// A saved copy that failed does not matter once the kernel has succeeded.
chunk_record chunk_run::finish(clock::time_point expected) {
  if (failure_) std::rethrow_exception(failure_);
  const ir::standard_float_mode mode;
  const wait_hint hint{expected, !plan_.has_siblings};
  // The last fence comes first, since the hint is about that, and the others then need no waking.
  if (!downloads_.empty()) static_cast<void>(link_.wait(downloads_.back(), hint));
  const fence_status computed = link_.wait(kernel_, hint);
  for (const auto& upload : uploads_) link_.copies.await(*upload, hint);
  for (const fence& earlier : earlier_kernels_) link_.wait.require(earlier, hint);
  if (computed.failure) throw driver_error(*computed.failure);
  const bool have_arrived = await_downloads(hint);
  if (!have_arrived) downloads_.clear();

  const clock::time_point seen = clock::now();
  if (is_cut_short()) windows_.clear();
  for (window_transfers& window : windows_) window.collect(!have_arrived);
  is_quiet_ = true;
  for (const window_transfers& window : windows_) window.deliver();
  const clock::duration delivering = windows_.empty() ? clock::duration() : clock::now() - seen;
  read_timestamps(seen);
  record_.ended += delivering;
  return record_;
}

// Without timestamps, all the time until the end was seen counts as computing.
void chunk_run::read_timestamps(clock::time_point seen) {
  const auto moment = [&](const fence& of, double seconds, clock::time_point earliest) {
    return std::clamp(of.sent + support::duration_of(seconds), earliest, std::max(earliest, seen));
  };
  const auto end_of = [&](const fence& command, clock::time_point earliest) {
    const std::optional<command_times> times = link_.context->times_of(command);
    return times ? moment(command, times->ended, earliest) : earliest;
  };
  record_.uploaded = uploads_.empty() ? record_.began : end_of(uploads_.back()->end, record_.began);
  const fence& first = earlier_kernels_.empty() ? kernel_ : earlier_kernels_.front();
  const std::optional<command_times> last_times = link_.context->times_of(kernel_);
  const std::optional<command_times> first_times = &first == &kernel_ ? last_times : link_.context->times_of(first);
  if (grouping_.candidate && first_times && last_times) {
    const double seconds = support::seconds_between(first.sent, kernel_.sent) + last_times->ended - first_times->began;
    chooser_->note(grouping_, plan_.items.size(), seconds);
  }
  // Saved copies are a part of computing, and run as soon as the stream is free.
  record_.computing =
      first_times && saved_.empty() ? moment(first, first_times->began, record_.uploaded) : record_.uploaded;
  record_.computed = last_times ? moment(kernel_, last_times->ended, record_.computing) : seen;
  record_.ended = downloads_.empty() ? record_.computed : end_of(downloads_.back(), record_.computed);
}

aftermath chunk_run::abandon() {
  link_.drain();
  is_quiet_ = true;
  const auto may_have_run = [&](const fence& command) {
    return command.command && link_.context->wait(command).state != fence_state::failed_unrun;
  };
  aftermath left{.ran = may_have_run(kernel_) || std::ranges::any_of(earlier_kernels_, may_have_run),
                 .downloaded = !downloads_.empty(),
                 .restored = !is_irreversible_};
  for (saved_copy& copy : saved_) left.restored = (!left.ran || copy.restore()) && left.restored;
  return left;
}

}  // namespace yoke::devices

#pragma once

#include <exception>

#include "accelerator/accelerator_code.hpp"
#include "accelerator/chunk_transfers.hpp"
#include "accelerator/signal_guard.hpp"
#include "function_ref.hpp"

namespace yoke::devices {

/// What a chunk moved, and when its stages ended by the device's own timestamps. Each time is no earlier than the one
/// before.
struct chunk_record {
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_from_device = 0;
  support::clock::time_point began{}, uploaded{}, computing{}, computed{}, ended{};
  /// How many of the plan's commands ran. Only a sequence may end early.
  std::size_t commands = 0;
};

/// What an abandoned chunk left behind.
struct aftermath {
  bool ran = false;         ///< Its kernel may have changed what lies in its placements.
  bool downloaded = false;  ///< Its direct downloads may have changed the host's memory.
  bool restored = false;    ///< All that was to be saved is back in its place.
};

/// One chunk on its way through a device: uploads, saved copies, the kernel and downloads. With nothing to copy it is
/// one command and one wait, and allocates nothing.
///
/// Call finish() or abandon() once, or abandon() after finish() threw. Finish a device's chunks in the order of their
/// start: each may rely on the uploads of those before it, so if one fails, the later ones must be abandoned.
class chunk_run {
 public:
  /// Sends all the commands. A failure shows only in finish(). The arguments outlive the run, and `placements` is by
  /// alias set.
  chunk_run(connection& link, accelerator_code& code, const chunk_plan& plan, std::span<const placement> placements,
            const ir::bindings& bound);
  /// Gets the place of each slot of a sequence, and returns its launches, which outlive the run.
  using launch_lister = support::function_ref<std::span<const queued_launch>(std::span<const array_place>)>;
  /// The same for a sequence, whose plan has a command for each launch. Only the last may write a window. If the driver
  /// refuses one after it took others, the sequence ends with those. `first_arrays` has an array of each slot.
  chunk_run(connection& link, const chunk_plan& plan, std::span<const placement> placements,
            std::span<const detail::memory> first_arrays, launch_lister list);
  ~chunk_run();
  chunk_run(const chunk_run&) = delete;
  chunk_run& operator=(const chunk_run&) = delete;

  [[nodiscard]] support::clock::time_point started() const { return record_.began; }
  /// Then no other chunk may be started after it.
  [[nodiscard]] bool failed_to_start() const { return failure_ != nullptr; }
  /// Whether finish() would not wait for the device.
  [[nodiscard]] bool has_ended() const;
  /// Waits for the chunk, and delivers its windows' results. Throws device_error.
  chunk_record finish(support::clock::time_point expected);
  /// Waits until the device is quiet, and undoes what it can.
  aftermath abandon();

 private:
  void start(support::function_ref<void()> send);
  void choose_grouping(const ir::bindings& bound);
  void take_memory(std::span<const std::uint32_t> aliases, std::span<array_place> places,
                   std::span<const detail::memory> arrays, bool may_be_cut_short);
  void send_uploads(std::span<const std::uint32_t> aliases, std::span<const array_place> places, bool trusts_its_input);
  [[nodiscard]] const fence* last_upload() const { return uploads_.empty() ? nullptr : &uploads_.back()->end; }
  void add_kernel(fence sent, std::size_t commands);
  void send_kernel(accelerator_code& code, const ir::bindings& bound);
  void send_sequence(std::span<const queued_launch> launches);
  void send_downloads(std::span<const std::uint32_t> aliases, std::span<const array_place> places);
  [[nodiscard]] bool is_cut_short() const { return record_.commands < plan_.commands.size(); }
  [[nodiscard]] bool may_fetch_again() const;
  /// False if they have to be made again.
  bool await_downloads(const wait_hint& hint);
  [[nodiscard]] const fence& last_fence() const { return downloads_.empty() ? kernel_ : downloads_.back(); }
  void read_timestamps(support::clock::time_point seen);

  connection& link_;
  grouping_chooser* chooser_ = nullptr;  ///< Null for a sequence.
  grouping_choice grouping_;
  std::optional<signal_guard> guard_;
  const chunk_plan& plan_;
  std::span<const placement> placements_;
  std::vector<window_transfers> windows_;
  std::vector<saved_copy> saved_;
  /// It changes elements of which there is no other copy, and saves none.
  bool is_irreversible_;
  sent_uploads uploads_;
  std::vector<fence> earlier_kernels_;
  fence kernel_;  ///< The last of its kernel's commands.
  std::vector<fence> downloads_;
  bool were_downloads_refused_ = false;
  chunk_record record_;
  std::exception_ptr failure_;
  bool is_quiet_ = false;
};

}  // namespace yoke::devices

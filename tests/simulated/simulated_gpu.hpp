#pragma once

// A GPU in memory, behind a driver that is as unkind as the contract in accelerator/driver.hpp allows:
//   - Its memory is apart from the host's, full of rubbish at first, and only taken when a command uses it.
//   - A command takes effect only when somebody waits for it. Until then a download's target holds rubbish.
//   - A copy of pageable memory blocks, and a failed command holds no other back.
//   - It reports each breach of that contract.
// Kernels give their true results, and their times come from a model, on a virtual clock.

#include <atomic>
#include <deque>

#include "accelerator/backend.hpp"

namespace yoke::testing {

/// By default, an H100 by its published figures. Rates are for each second.
struct gpu_model {
  std::uint64_t memory_bytes = std::uint64_t{80} << 30;
  std::string uuid{};
  std::string pci_address{};
  devices::driver_traits traits{
      .failures_take_the_context = true, .resident_items = std::uint64_t{132} * 2048, .runs_tiles = false};

  double memory_rate = 2.97e12;
  double pinned_rate = 51e9;
  double pageable_rate = 11e9;
  /// A multiplication and an addition count as two operations here, as they do in advertisements.
  double float_rate = 63e12;
  double double_rate = 31e12;
  double integer_rate = 33e12;
  double long_rate = 3.2e12;
  /// What a command costs its sender, and the least gap between two in a stream.
  double gap_seconds = 2.1e-6;
  /// From sending a command to its start.
  double latency_seconds = 5.7e-6;
  /// These take a core of the host. The first is a guess.
  double connect_seconds = 0.2;
  double build_seconds = 0.24;
  double load_seconds = 0.033;

  /// If not 0, a kernel takes half as long again in groups of any other size.
  std::int64_t fastest_group = 0;

  /// How long has_ended() denies the end of a command.
  double news_delay_seconds = 0;
  /// Whether a lack of memory fails the command's fence. Otherwise the command is refused.
  bool runs_out_late = false;
  bool divides_wrongly = false;
};

enum class command_kind : std::uint8_t { upload, download, copy, launch };

enum class mishap : std::uint8_t {
  refusal,    ///< The command is not accepted.
  failure,    ///< Its fence fails, when a kernel has run, or half of a copy. If the traits say so, the context is lost.
  never_ran,  ///< Its fence fails, and nothing else happens.
};

/// What the driver has been asked to do.
struct gpu_counts {
  std::array<std::int64_t, 4> commands{};  ///< By kind.
  std::int64_t waits = 0;
  std::int64_t allocations = 0;  ///< Of any kind of memory.
  std::int64_t contexts = 0;
  std::int64_t builds = 0;
  std::int64_t shortages = 0;
  std::int64_t link_bytes = 0;
  std::int64_t pageable_bytes = 0;  ///< The part of those that was not pinned.
  double spun_seconds = 0;          ///< Inside wait().

  [[nodiscard]] std::int64_t of(command_kind kind) const { return commands[static_cast<std::size_t>(kind)]; }
};

/// Use its members only while the clock is stopped, or nothing runs in the background.
struct simulated_gpu {
  /// Rates and delays may change at any time.
  gpu_model model;
  gpu_counts counts{};
  ir::point latest_group{};
  std::uint64_t taken_by_others = 0;
  std::uint64_t taken_by_yoke = 0;
  bool refuses_pinning = false;
  bool refuses_contexts = false;
  /// Contexts up to this number are lost. They count from 1.
  std::int64_t lost_contexts = 0;

  struct planned_mishap {
    std::int64_t commands_before;
    mishap what;
    std::optional<command_kind> among{};  ///< Only these commands count.
  };
  /// Each counts commands once those before it have happened.
  std::deque<planned_mishap> mishaps{};

  /// Gets each breach of the contract. If it is empty, the process prints the breach and aborts.
  std::function<void(const std::string&)> on_breach{};

  void lose_context() { lost_contexts = counts.contexts; }
  void report_breach(const std::string& what) const;
};

/// A new context, for tests of the driver itself. Throws driver_error.
std::unique_ptr<devices::driver> connect_to(simulated_gpu& gpu);

/// Registers a back end with that name and one device, which lives for ever. Call it before the first launch.
simulated_gpu& add_simulated_gpu(const gpu_model& model, const std::string& backend = "simulated");

}  // namespace yoke::testing

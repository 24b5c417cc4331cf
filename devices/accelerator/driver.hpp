#pragma once

// All that a back end implements: one context on one device. Transfers, pools, launch shapes, waiting and recovery are
// built on this, once for all back ends.
//
// A *command* is an upload, a download, a copy or a launch. The contract for all of them:
//   - The call sends it off and returns a fence. If the call throws, the command was not accepted, and never runs.
//   - It begins once the stream's earlier commands and the command of `after` have ended. Nothing else orders it.
//   - That is only an order: it may run although one of those failed.
//   - Commands that are not ordered may use one block, but none may write bytes that another touches.
//   - Until wait() or drain() has returned for it, or for a command that is ordered after it, its blocks and host
//     memory must stay, the host must not change what it reads, and must not look at what it writes.
//   - One exception: an upload from memory that is not pinned may span gaps that other chunks are writing. Those bytes
//     arrive with any value.
//
// Any thread may call anything, but a module is launched by one thread at a time. Failures are driver_errors.

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <yoke/error.hpp>

#include "clock.hpp"
#include "device.hpp"

namespace yoke::devices {

class driver_error : public device_error {
 public:
  /// `unavailable` is for a device that gives no context, or has lost it. The message then says why, as a report would.
  enum class cause : std::uint8_t { other, out_of_memory, unavailable };

  explicit driver_error(const std::string& message, cause reason = cause::other) : device_error(message), why(reason) {}

  cause why;
};

inline bool means_unavailable(const std::exception& failure) {
  const auto* const of_driver = dynamic_cast<const driver_error*>(&failure);
  return of_driver != nullptr && of_driver->why == driver_error::cause::unavailable;
}

/// Something of the driver's, with the function that releases it. It must not outlive its driver.
using handle = std::unique_ptr<void, void (*)(void*)>;

/// Memory that kernels can use.
struct block {
  handle memory{nullptr, nullptr};
  std::uint64_t size = 0;
};

/// Host memory that the device copies from and to at its full rate, while the host goes on.
struct pinned_block {
  handle memory{nullptr, nullptr};
  std::span<std::byte> bytes{};
};

/// Each is in order. There is one for each stage of a chunk, so that the stages of successive chunks overlap, and one
/// for data that is wanted at once.
enum class stream : std::uint8_t { uploads, kernels, downloads, fetches };
inline constexpr std::size_t stream_count = 4;

/// Stands for the end of one command.
struct fence {
  handle command{nullptr, nullptr};
  support::clock::time_point sent{};
};

enum class fence_state : std::uint8_t {
  pending,
  done,
  failed_unrun,  ///< The command has changed nothing.
  failed,        ///< It may have run, or a part of it.
  lost,          ///< As `failed`, and the context is gone with all its memory.
};

struct fence_status {
  fence_state state = fence_state::pending;
  std::optional<driver_error> failure{};  ///< In each state after `done`.
};

/// When a command began and ended by the device's own clock, in seconds after it was sent.
struct command_times {
  double began = 0;
  double ended = 0;
};

/// Runs of bytes, in rows and planes. The strides are from one row, and from one plane, to the next. A plane's is a
/// multiple of a row's.
struct copy_shape {
  std::size_t run = 0;
  std::array<std::size_t, 2> counts{1, 1};
  std::array<std::size_t, 2> device_strides{};
  std::array<std::size_t, 2> host_strides{};
};

/// A kernel that is loaded into a context.
class kernel_module {
 public:
  virtual ~kernel_module() = default;

  std::int64_t largest_group = 1;   ///< For a kernel of teams, each group has just this many work-items.
  std::uint64_t private_bytes = 0;  ///< Of one item.
  bool from_cache = false;
};

/// One command's items, and its work-groups' extents with the columns first. The groups may reach beyond the items.
/// Where the items are teams, each is one group.
struct launch_shape {
  ir::box items;
  ir::point group{1, 1, 1};
  ir::point tile{};  ///< For a tiled function: the most items that a group takes, in the same order.

  /// How many groups lie along dimension `d` of `group`.
  [[nodiscard]] std::int64_t groups(unsigned d, bool has_teams) const {
    const std::int64_t extent = items.extent(ir::column_dimension - d);
    if (tile[d] != 0) return (extent - 1) / tile[d] + 1;
    return has_teams ? extent : (extent - 1) / group[d] + 1;
  }

  bool operator==(const launch_shape&) const = default;
};

/// Where a kernel finds an alias set: the block's first byte stands for the host's address `origin`.
struct array_place {
  const block* memory = nullptr;
  std::int64_t origin = 0;
};

/// The arguments of one call of driver::launch.
struct queued_launch {
  kernel_module* code;
  launch_shape shape;
  ir::bindings bound;
  std::span<const array_place> places;
};

/// A block as the program's own code for that device sees it.
struct programs_view {
  void* first = nullptr;
  void* stream = nullptr;  ///< One for the program's commands, on which Yoke sends none.
};

class driver {
 public:
  /// Nothing runs any more when it is called.
  virtual ~driver() = default;

  /// The content is undefined. A lazy driver finds out that memory is short only at a command that uses the block.
  virtual block allocate(std::uint64_t bytes) = 0;
  virtual pinned_block allocate_pinned(std::size_t bytes) = 0;
  /// The host's own memory as a block, if the traits allow it. It begins at a page, is a whole number of cache lines,
  /// and overlaps no other block. A download onto the same addresses makes a kernel's writes visible to the host.
  virtual block wrap(std::span<std::byte> host, bool is_written) = 0;

  /// With host memory that is not pinned, these two may be slow, and may not return before the command has ended.
  virtual fence upload(stream on, const std::byte* from, const block& to, std::uint64_t offset, const copy_shape& shape,
                       const fence* after) = 0;
  virtual fence download(stream on, const block& from, std::uint64_t offset, std::byte* to, const copy_shape& shape,
                         const fence* after) = 0;
  /// The two intervals do not overlap. `from` may be a block of a driver that this one reaches.
  virtual fence copy(stream on, const block& from, std::uint64_t from_offset, const block& to, std::uint64_t to_offset,
                     std::uint64_t bytes, const fence* after) = 0;

  /// Whether it can copy from that driver's blocks without the host's memory.
  virtual bool reaches(driver& /*other*/) { return false; }

  /// Generates code, builds it or finds it in the disk cache, and loads it. It orders nothing. Throws usage_error for a
  /// foreign kernel whose source does not match its arguments.
  virtual std::unique_ptr<kernel_module> build(const ir::function& kernel, const listing_sink& listings) = 0;
  /// On the stream `kernels`. `places` is indexed by alias set. The values in `bound` are copied before it returns.
  virtual fence launch(kernel_module& code, const launch_shape& shape, const ir::bindings& bound,
                       std::span<const array_place> places, const fence* after) = 0;
  /// Launches some of those in turn, from the first and at least that, as one command. Returns how many in `count`.
  /// If that command is `failed_unrun`, none of them has run. A driver may keep what makes the same list quicker later.
  virtual fence launch_first(std::span<const queued_launch> list, const fence* after, std::size_t& count) {
    count = 1;
    return launch(*list[0].code, list[0].shape, list[0].bound, list[0].places, after);
  }

  /// Whether wait() would return at once. It may learn of the end late, and makes nothing visible. It does not throw.
  virtual bool has_ended(const fence& end) = 0;
  /// Returns when the command has ended, in whatever way. It may spin on a core meanwhile. It does not throw.
  virtual fence_status wait(const fence& end) = 0;
  /// After wait() has said `done`. Nothing if the driver does not know.
  virtual std::optional<command_times> times_of(const fence& end) = 0;
  /// Returns when all of the stream's commands have ended, whatever has failed. It does not throw.
  virtual void drain(stream which) = 0;

  // The rest is called only if the traits say that the driver shares its context with the program.

  virtual programs_view show_to_program(const block& /*memory*/) { return {}; }
  /// The program's own allocation as a block, which does not free it. Throws usage_error with a clause that says why
  /// it is not such memory.
  virtual block take_from_program(void* /*first*/, std::uint64_t /*bytes*/) { return {}; }
  /// Returns when all that the program has sent to the context has ended, on whatever stream.
  virtual void wait_for_program() {}
};

}  // namespace yoke::devices

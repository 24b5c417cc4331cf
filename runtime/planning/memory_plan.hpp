#pragma once

// How a launch uses one accelerator's memory: buffers that fit stay there, and the rest streams through in chunks.

#include "accelerator/chunk_plan.hpp"
#include "planning/survey.hpp"

namespace yoke::runtime {

/// All that planning knows of a device.
struct device_limits {
  std::uint64_t budget = 0;
  std::uint64_t largest_block = 0;
  std::uint64_t private_bytes = 0;  ///< What the kernel's private arrays take of the budget.
  bool copies = true;               ///< Otherwise it works in the host's memory.
  bool saves_copies = true;         ///< Of resident elements that change in place.
};

/// The buffer that holds an alias set.
struct buffer_facts {
  ir::interval bytes{};  ///< Empty for a view of other memory.
  bool is_on_device = false;
  bool is_programs = false;  ///< That copy is the program's own memory, and no part of the budget.
};

/// How long an alias set stays in the device's memory.
enum class stay : std::uint8_t { for_a_chunk, for_the_launch, with_its_buffer };

struct alias_plan {
  ir::interval hull{};  ///< Of what the whole launch touches.
  stay how_long = stay::for_a_chunk;
  ir::interval block{};  ///< The addresses that its block stands for, if it stays for longer than a chunk.
  bool is_written = false;
  bool is_accumulator = false;
  bool is_interleaved = false;
  bool has_shared_borders = false;
  /// Where it is, for a foreign kernel. A window begins at the chunk's first element, and so is aligned.
  bool is_misaligned = false;
  bool needs_saved_copy = false;
  bool is_programs = false;  ///< As in buffer_facts.

  [[nodiscard]] bool is_kept() const { return how_long == stay::with_its_buffer; }
};

struct memory_plan {
  device_limits limits;
  std::vector<alias_plan> aliases;
  /// Empty unless even a usual item is too much for the device's memory.
  std::string why_too_large{};
  std::int64_t most_items = 0;  ///< Of a chunk.
  std::size_t depth = 1;        ///< The chunks that may be in flight at once.
  std::uint64_t staying_bytes = 0;
  std::uint64_t chunk_bytes = 0;      ///< What a usual chunk needs besides.
  std::uint64_t streaming_bytes = 0;  ///< What those in flight need.
  /// Blocks over the host's memory must not overlap. So either all chunks use the same ones, or, where the launch is
  /// too large for that, only one chunk is in flight.
  bool wraps_whole_launch = false;

  /// Where the alias set is for a chunk that touches `hull` of it.
  [[nodiscard]] devices::place place_of(std::size_t alias, ir::interval hull, bool has_siblings) const;
  /// Whether a chunk with those regions needs no more than `room`, and no block that is too large.
  [[nodiscard]] bool fits(const ir::footprint& regions, std::uint64_t room) const;
};

/// `buffers` is by alias set.
memory_plan plan_memory(const variant& code, const launch_request& call, const survey& data,
                        std::span<const buffer_facts> buffers, const device_limits& limits);

/// The same for one chunk of several launches. Nothing if it does not fit.
std::optional<memory_plan> plan_memory_at_once(const survey& data, std::span<const buffer_facts> buffers,
                                               const device_limits& limits);

/// The blocks that wrap those intervals of the host's memory. Intervals that share a page share a block.
std::vector<ir::interval> plan_wrappings(std::vector<ir::interval> hulls);

}  // namespace yoke::runtime

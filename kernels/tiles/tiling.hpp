#pragma once

// An accelerator's plain code has one work-item for each item. In *tiled* code a group of workers takes a *tile* of
// neighbouring items together, which lets them share loads, or an accumulator. Each item keeps the order of its
// operations, so the bits are the same.
//
// A tiled function is what one worker runs, as after spread_members, and `members` has the number of workers. It has no
// `index`: it works out its items from the tile_values, and touches nothing for those beyond the box.

#include <vector>

#include "ir/function.hpp"

namespace yoke::ir {

struct tile_target {
  /// The workers are then the lanes of vectors, and there is no fast memory to stage loads in.
  bool is_cpu = false;
  std::int64_t most_workers = 256;
  std::int64_t local_bytes = std::int64_t{48} << 10;
  /// On a CPU: the driver runs plain code in vectors, and may do better at that than a tile.
  bool vectorises_plain_code = true;
};

struct tiling {
  enum class kind : std::uint8_t {
    /// Items read the same elements in a loop. A worker keeps a block of items in registers, and the group stages the
    /// elements in local memory.
    sharing,
    /// The group works on copies of the accumulators' first elements, and merges those at the end. Its tile may have
    /// any extents.
    accumulating,
    /// Each worker takes neighbouring items, with one wide access for all of them.
    streaming,
  };
  /// How it compares with plain code, where there are items enough.
  enum class promise : std::uint8_t { may_be_faster, likely_faster, far_faster };

  kind is = kind::sharing;
  promise gain = promise::may_be_faster;
  point workers{1, 1, 1};
  point block{1, 1, 1};  ///< Each worker's items.
  /// The most that it may take. When accumulating: for the copies.
  std::int64_t local_bytes = 0;
  /// A tile for a CPU needs a box that is at least as wide.
  bool is_for_cpu = false;

  [[nodiscard]] std::int64_t extent(unsigned dimension) const { return workers[dimension] * block[dimension]; }
  [[nodiscard]] std::int64_t all_workers() const { return workers[row_dimension] * workers[column_dimension]; }
};

/// The ways in which a kernel can be tiled. Those of one kind go from the first choice to the last.
std::vector<tiling> tilings_for(const function& kernel, const tile_target& target);

function to_tiles(const function& kernel, const tiling& how);

/// How many elements of each accumulator a group keeps a copy of.
std::int64_t copied_elements(const function& kernel, const tiling& how);

/// What a tiled function reads with `argument`, in slots beyond a launch's. The first four are of one dimension.
struct tile_value {
  enum class kind : std::uint8_t {
    first,    ///< The box's first index.
    extent,   ///< The box's extent, which is at most compact_limit.
    group,    ///< This group's number.
    groups,   ///< How many there are.
    address,  ///< Where element 0 of an array that the function accesses is, or would be.
  };
  static constexpr std::uint64_t first_slot = std::uint64_t{1} << 32;

  kind what;
  std::uint32_t of;

  [[nodiscard]] std::uint64_t slot() const { return first_slot * (1 + static_cast<std::uint64_t>(what)) + of; }
  static tile_value in_slot(std::uint64_t slot) {
    return {static_cast<kind>(slot / first_slot - 1), static_cast<std::uint32_t>(slot)};
  }
};

inline bool is_tile_value(const instruction& in) {
  return in.code == op::argument && in.immediate >= tile_value::first_slot;
}

bool is_tiled(const function& kernel);

/// In a tiled function, a load or store with a `c` is one of a *run* of so many successive instructions, which have one
/// index. `c` is a constant that counts from 0, and is added to it. The run's address is a multiple of its size.
constexpr unsigned run_length(scalar type) { return size_of(type) == 8 ? 2 : 4; }

/// The value of such an access's `c`.
id place_in_run(const function& kernel, id access);

}  // namespace yoke::ir

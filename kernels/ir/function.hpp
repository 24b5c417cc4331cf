#pragma once

// The IR: one item's program, as a flat list of typed instructions with structured control.
//
//   if_begin c ... else_begin ... if_end
//   loop_begin ... loop_test c ... loop_next ... loop_end      continue_loop goes to loop_next
//
// An instruction's position is its id. A result never changes, and is visible until its branch, or its loop's
// loop_next, closes. What must change across control flow lives in a `variable`.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>
#include <yoke/detail/record.hpp>

#include "ir/types.hpp"

namespace yoke::ir {

using id = std::uint32_t;
inline constexpr id none = ~id{0};

/// Every range has three dimensions, and the last varies fastest. Lower ranks leave the first ones at one index.
inline constexpr unsigned dimensions = 3;
inline constexpr unsigned column_dimension = 2;
inline constexpr unsigned row_dimension = 1;
using point = std::array<std::int64_t, dimensions>;

/// | code     | a        | b             | immediate              |
/// | constant |          |               | the bits               |
/// | argument |          |               | slot in launch values  |
/// | index    |          |               | dimension              |
/// | worker   |          |               | the number of workers  |
/// | lookup   | index    |               | table                  |
/// | column   | index    | column        |                        |  c is the matrix's number of columns
/// | load     | index    | guard or none | array                  |
/// | store    | index    | value         | array                  |
/// | atomics  | index    | value         | array                  |
/// | expecting| desired  | expected      |                        |  the value of atomic_compare_exchange
/// | clear    |          |               | private array          |
/// | variable | start    |               |                        |
/// | get, set | variable | value (set)   |                        |
/// | require  | index    | guard or none |                        |  c is the number of elements
/// | if_begin | condition|               | 1 if it is rare        |
/// |loop_begin| counter  |               | 1 + its dimension      |  only for a loop over members
///
/// `column` is its index, and says that an access there is out of bounds unless the column is within its row. An
/// access's c, if any, is the position of the user's item that makes it. guard_accesses removes both.
struct instruction {
  op code = op::nothing;
  scalar type = scalar::boolean;
  id a = none;
  id b = none;
  id c = none;
  std::uint64_t immediate = 0;
  detail::site where{};  ///< Of an access.

  [[nodiscard]] std::array<id, 3> operands() const { return {a, b, c}; }
  /// A branch that only an item with a fault takes.
  [[nodiscard]] bool is_rare() const { return code == op::if_begin && immediate != 0; }
  /// A loop over one dimension of a team's members: see function::members.
  [[nodiscard]] bool is_member_loop() const { return code == op::loop_begin && immediate != 0; }
  [[nodiscard]] unsigned member_dimension() const { return static_cast<unsigned>(immediate - 1); }
};

/// Booleans are stored as u8, so no array has a boolean type.
struct array_info {
  scalar type = scalar::u8;
  std::uint32_t stride = 0;        ///< Bytes from one element to the next.
  std::uint32_t alias = 0;         ///< The first of the arrays that share memory with this one.
  std::int64_t private_count = 0;  ///< Not 0 for a yoke::array.
  /// For an accumulator: add, min, max or a bitwise one. Nothing but that atomic touches it, and nothing uses the
  /// results, so a thread or a device may work on a copy that starts as the identity, and merge that in. It is an alias
  /// set of its own.
  op accumulates = op::nothing;
  /// A private array that an item's members share: see function::members.
  bool of_team = false;
  /// One of those with an element for each member, which only that member touches.
  bool per_member = false;
  /// The accumulator in which items report accesses out of bounds. All of the host's threads share one copy.
  bool holds_faults = false;
  /// One of a team's whose elements are all written before they are read, so it need not start at zero.
  bool is_scratch = false;
  /// For a private array of one element, past which an item stores to report that this assertion failed.
  const char* assertion = nullptr;

  [[nodiscard]] bool is_private() const { return private_count != 0; }
  [[nodiscard]] bool is_per_lane() const { return is_private() && !of_team; }
  [[nodiscard]] bool is_accumulator() const { return accumulates != op::nothing; }
  /// The stride in elements.
  [[nodiscard]] std::int64_t spacing() const { return stride / size_of(type); }
};

struct foreign_kernel;
struct bounds_guards;
struct tiled_items;

struct function {
  std::vector<instruction> code;
  std::vector<array_info> arrays;
  std::vector<std::span<const std::uint32_t>> tables;
  /// The launch's values are the trace's constants, then each array's size from this slot on, then any for its faults.
  std::uint32_t first_size_slot = 0;
  unsigned rank = 1;
  /// It only runs with indices from 0 to compact_limit, on arrays of under 2 GiB, so 32-bit lanes can address them.
  bool compact = false;
  /// Only one thread at a time runs it on the same accumulators, so their updates need not be atomic.
  bool owns_accumulators = false;
  /// If not 0, each item is a team with these extents. A *phase* is a nest of loops over the members, of which the
  /// innermost is over their columns. Its passes may run in any order, and no jump leaves them. To all but the code
  /// generators, which call spread_members, they are ordinary loops.
  point members{0, 0, 0};
  /// If set, the function only stands in for this kernel: see foreign.hpp.
  std::shared_ptr<const foreign_kernel> foreign{};
  /// Set if guard_accesses guarded any: see faults.hpp.
  std::shared_ptr<const bounds_guards> guards{};
  /// Set if each item runs many of another kernel, whose regions are easier to find: see tiled_items.hpp.
  std::shared_ptr<const tiled_items> tiles{};

  [[nodiscard]] id size() const { return static_cast<id>(code.size()); }
  [[nodiscard]] std::int64_t team_size() const { return members[0] * members[1] * members[2]; }
  [[nodiscard]] bool has_teams() const { return members[column_dimension] != 0; }
  const instruction& operator[](id at) const { return code[at]; }
  [[nodiscard]] const array_info& array_of(id access) const { return arrays[code[access].immediate]; }
  [[nodiscard]] bool is_constant(id at) const { return code[at].code == op::constant; }
};

inline constexpr std::int64_t compact_limit = std::int64_t{1} << 30;

/// The bytes of yoke::array that one item, or one member, needs.
std::int64_t private_bytes(const function& kernel);

/// The bytes of the arrays that a team's members share.
std::int64_t shared_bytes(const function& kernel);

/// For each array, whether the kernel writes to any array of its alias set.
std::vector<bool> written_arrays(const function& kernel);

/// What a function takes from its launch, each list in rising order.
struct kernel_inputs {
  std::vector<std::uint32_t> aliases;
  std::vector<std::uint32_t> arrays;  ///< Without the private ones.
  std::vector<std::uint32_t> slots;
};

kernel_inputs inputs_of(const function& kernel);

/// Everything that decides what the function does, as bytes. Source lines are no part of it.
std::string serialize(const function& kernel);

/// The function as text, one instruction a line.
std::string to_string(const function& kernel);

}  // namespace yoke::ir

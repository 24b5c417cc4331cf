#pragma once

// How a guarded kernel reports an access out of bounds.
//
// It gets one more array, an accumulator of minima, which threads, devices and ranks merge like any other. Each word
// has the item's position in its high bits and a piece of the report in its low bits. So every word keeps the lowest
// item's piece, and no lock and no 64-bit atomic is needed. Word 0 has only the position. Then come, in turns and from
// the lowest bits up, pieces of two numbers: which guard failed, and at which element.

#include <array>
#include <optional>
#include <vector>

#include "ir/launch.hpp"

namespace yoke::ir {

/// What guard_accesses adds to a function.
struct bounds_guards {
  /// The number that says which guard failed has a position in this list in its low bits, and above those, for a
  /// column outside its row, the number of columns plus 1.
  std::vector<instruction> accesses;
  static constexpr unsigned access_bits = 24;

  /// The same kernel with `require` for some guards, which costs less: where one fails, the code stops, and the items
  /// that it has begun can run again with the full guards.
  std::optional<function> hasty;
  /// The same kernel for code of one item at a time, where a failed guard reports and finishes at once.
  std::optional<function> abrupt;
};

/// The values that follow the size of the array of faults, which is the function's last.
enum class fault_value : std::uint8_t { first_position, plane_step, row_step, piece_bits };

/// The item (plane, row, column) is number `first + plane * plane_step + row * row_step + column` of its range, modulo
/// 2^64.
struct item_numbering {
  std::uint64_t first, plane_step, row_step;
};
item_numbering numbering_of(const box& range);

/// The positions that one item takes. A team's first is its own, and its members' follow.
inline std::int64_t positions_per_item(const function& kernel) { return kernel.team_size() + 1; }

/// Whether positions among that many items leave no room in words of 32 bits.
inline bool needs_long_faults(wide items) { return items > wide{1} << 31; }

/// The items that a launch's faults name.
struct named_items {
  box range;
  unsigned rank = 1;
};

/// The array of faults of one launch.
class fault_record {
 public:
  /// Empties it, and appends it and its values to a launch's. `users` are the user's items, if those of `range` are
  /// not.
  void bind(const function& kernel, const box& range, const std::optional<named_items>& users,
            std::vector<std::uint64_t>& values, std::vector<detail::memory>& arrays);

  /// After the launch: throws bounds_error for the lowest item that reported.
  void throw_if_any(const function& kernel, const bindings& bound, const origin& source) const;

 private:
  [[nodiscard]] std::uint64_t word(std::size_t at) const;

  static constexpr std::size_t most_words = 1 + 2 * 64;
  std::array<std::uint64_t, most_words> words_;  ///< Or twice as many short ones.
  bool is_long_ = false;
  unsigned piece_bits_ = 1;
  named_items items_;
};

}  // namespace yoke::ir

#pragma once

// Affine forms over symbols, and what is known about the symbols on one path through a kernel.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/types.hpp"

namespace yoke::ir {

/// The whole numbers from `low` to `high`, both included.
struct value_range {
  wide low = 0;
  wide high = 0;

  static value_range of(scalar type) { return {lowest_of(type), highest_of(type)}; }
  [[nodiscard]] bool empty() const { return low > high; }
  [[nodiscard]] bool within(const value_range& outer) const { return low >= outer.low && high <= outer.high; }
  [[nodiscard]] value_range hull(const value_range& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  /// Whether a number lies between the two.
  [[nodiscard]] bool is_apart_from(const value_range& other) const {
    return low > other.high + 1 || other.low > high + 1;
  }
  [[nodiscard]] value_range meet(const value_range& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

constexpr wide magnitude(wide x) { return x < 0 ? -x : x; }
/// Division by a positive number, rounded down or up.
constexpr wide divide_down(wide x, wide by) { return x / by - (x % by < 0 ? 1 : 0); }
constexpr wide divide_up(wide x, wide by) { return -divide_down(-x, by); }
constexpr wide greatest_common_divisor(wide a, wide b) { return b == 0 ? a : greatest_common_divisor(b, a % b); }

/// The numbers `start` + a multiple of `step`. With a step of 0 that is `start` alone.
struct progression {
  wide start = 0;
  wide step = 1;
};

using symbol = std::uint32_t;

/// constant + Σ coefficient × symbol.
struct affine {
  struct term {
    symbol of;
    wide coefficient;

    bool operator==(const term&) const = default;
  };

  wide constant = 0;
  std::vector<term> terms{};  ///< In the symbols' order, with no zero coefficient.

  static affine of(symbol s) { return {0, {{s, 1}}}; }
  [[nodiscard]] wide coefficient(symbol s) const;
  /// Whether it is small enough that bounds, and one more sum or product with a small factor, cannot overflow.
  [[nodiscard]] bool manageable() const;
  /// Whether `divisor` divides every coefficient.
  [[nodiscard]] bool moves_in_steps_of(wide divisor) const;
  /// this + factor × other.
  [[nodiscard]] affine plus(const affine& other, wide factor = 1) const;
  [[nodiscard]] affine minus(const affine& other) const { return plus(other, -1); }
  [[nodiscard]] affine shifted(wide by) const { return {constant + by, terms}; }

  bool operator==(const affine&) const = default;
};

inline constexpr wide largest_coefficient = wide{1} << 48;

/// What tells whether an index is worth taking apart into cases. A result has the traits of its operands.
struct value_traits {
  /// It follows from the indices and the loops' counters in a way that the analysis knows.
  bool is_regular = false;
  /// It skips a part of its range, as (i + 1) % n does for the last few items.
  bool has_gaps = false;
  /// It depends on a remainder by a small number, as the colour (row + col) % 2 does.
  bool has_colours = false;

  [[nodiscard]] value_traits with(const value_traits& other) const {
    return {is_regular && other.is_regular, has_gaps || other.has_gaps, has_colours || other.has_colours};
  }
};

/// An index, a loop's count of passes, or an integer that is not affine in those.
struct symbol_info {
  value_range range{};
  /// It takes every value of its range, whatever the other free symbols are.
  bool free = false;
  /// For a minimum or a maximum, its operands. For a remainder, its dividend.
  std::vector<affine> at_most{};
  std::vector<affine> at_least{};
  value_traits traits{};
  /// For symbolic_values::definition_of.
  std::optional<std::uint32_t> definition{};
};

/// The conditions that hold on a path.
class path_facts {
 public:
  explicit path_facts(const std::vector<symbol_info>& symbols) : symbols_(&symbols) {}

  [[nodiscard]] value_range range_of(symbol s) const;
  /// Bounds that hold on this path. They are attained if it is `certain` and the form's symbols are free.
  [[nodiscard]] value_range bounds(const affine& form) const;
  [[nodiscard]] bool all_free(const affine& form) const;

  /// The symbol's values are the low end of its range, plus multiples of this.
  [[nodiscard]] wide step_of(symbol s) const;
  /// One that holds all the form's values.
  [[nodiscard]] progression progression_of(const affine& form) const;

  /// Adds the fact that `form` is not negative.
  void assume(const affine& form, unsigned depth = 0);
  /// Each adds the fact that the symbol is among those numbers, and leaves `certain` to the caller.
  void narrow(symbol s, const value_range& to);
  void narrow_to_steps(symbol s, const progression& to);

  /// False when no item can get here.
  bool reachable = true;
  /// Every combination of the free symbols' values gets here.
  bool certain = true;
  /// The conditions with colours that the path has passed, by instruction, each with its value. Inequalities cannot say
  /// all that these do.
  std::vector<std::pair<std::uint32_t, bool>> colour_tests;

 private:
  [[nodiscard]] value_range plain_bounds(const affine& form) const;
  [[nodiscard]] wide highest(affine form) const;

  const std::vector<symbol_info>* symbols_;
  std::vector<std::pair<symbol, progression>> steps_;  ///< The ends of these symbols' ranges lie on them.
  std::vector<std::pair<symbol, value_range>> narrowed_;
  std::vector<affine> constraints_;  ///< Those with several symbols.
};

}  // namespace yoke::ir

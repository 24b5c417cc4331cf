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
  [[nodiscard]] value_range meet(const value_range& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

constexpr wide magnitude(wide x) { return x < 0 ? -x : x; }
/// Division by a positive number, rounded down or up.
constexpr wide divide_down(wide x, wide by) { return x / by - (x % by < 0 ? 1 : 0); }
constexpr wide divide_up(wide x, wide by) { return -divide_down(-x, by); }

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
  /// this + factor × other.
  [[nodiscard]] affine plus(const affine& other, wide factor = 1) const;
  [[nodiscard]] affine minus(const affine& other) const { return plus(other, -1); }
  [[nodiscard]] affine shifted(wide by) const { return {constant + by, terms}; }

  bool operator==(const affine&) const = default;
};

inline constexpr wide largest_coefficient = wide{1} << 48;

/// An index, a loop's count of passes, or an integer that is not affine in those.
struct symbol_info {
  value_range range{};
  /// It takes every value of its range, whatever the other free symbols are.
  bool free = false;
  /// For a minimum or a maximum, its operands. For a remainder, its dividend.
  std::vector<affine> at_most{};
  std::vector<affine> at_least{};
};

/// The conditions that hold on a path.
class path_facts {
 public:
  explicit path_facts(const std::vector<symbol_info>& symbols) : symbols_(&symbols) {}

  [[nodiscard]] value_range range_of(symbol s) const;
  /// Bounds that hold on this path. They are attained if it is `certain` and the form's symbols are free.
  [[nodiscard]] value_range bounds(const affine& form) const;
  [[nodiscard]] bool all_free(const affine& form) const;

  /// Adds the fact that `form` is not negative.
  void assume(const affine& form, unsigned depth = 0);

  /// False when no item can get here.
  bool reachable = true;
  /// Every combination of the free symbols' values gets here.
  bool certain = true;

 private:
  [[nodiscard]] value_range plain_bounds(const affine& form) const;
  [[nodiscard]] wide highest(affine form) const;
  void narrow(symbol s, const value_range& to);

  const std::vector<symbol_info>* symbols_;
  std::vector<std::pair<symbol, value_range>> narrowed_;
  std::vector<affine> constraints_;  ///< Those with several symbols.
};

}  // namespace yoke::ir

#pragma once

// A group's formula, as a tree that holds for each of its rows.

#include <algorithm>
#include <vector>

#include "calc/address.hpp"
#include "calc/cell.hpp"

namespace calc {

struct function;
struct written_array;

/// A row that a formula refers to, by the row that the formula is in.
struct row_rule {
  std::int64_t offset = 0;
  std::int64_t slope = 0;  ///< 0 if it is fixed, and 1 if it moves.

  [[nodiscard]] std::int64_t at(std::int64_t row) const { return offset + slope * row; }
  [[nodiscard]] row_rule operator+(row_rule other) const { return {offset + other.offset, slope + other.slope}; }
  [[nodiscard]] row_rule operator-(row_rule other) const { return {offset - other.offset, slope - other.slope}; }
  bool operator==(const row_rule&) const = default;
};

/// A cell or a range. Its two ends may pass each other as it is filled down.
struct reference {
  std::size_t sheet = 0;
  std::int64_t column = 0;
  std::int64_t width = 1;
  row_rule from{};
  row_rule to{};
  /// An array in braces, which it refers to instead of a sheet.
  const written_array* written = nullptr;
  /// Not if only its place or size is asked for.
  bool is_read = true;

  bool operator==(const reference&) const = default;
  [[nodiscard]] bool is_fixed() const { return from.slope == 0 && to.slope == 0; }
  /// The rows that it covers in any of a formula's `rows`.
  [[nodiscard]] row_span reach(row_span rows) const {
    const auto [low, high] =
        std::minmax({from.at(rows.first), from.at(rows.last - 1), to.at(rows.first), to.at(rows.last - 1)});
    return {low, high + 1};
  }
};

struct expression {
  /// A constant that is `empty` is an argument that was left out.
  enum class form : std::uint8_t { constant, single, range, call };

  [[nodiscard]] bool is_reference() const { return is == form::single || is == form::range; }
  [[nodiscard]] bool is_left_out() const { return is == form::constant && constant == empty; }
  /// A *window* is a range that is found while the kernel runs, inside the bounds of `target`. Its arguments are a call
  /// of INDEX, or two ranges that it spans.
  [[nodiscard]] bool is_window() const { return is == form::range && !arguments.empty(); }

  /// Calls `visit` with this and each expression inside.
  template <class Visit>
  void for_each(const Visit& visit) const {
    visit(*this);
    for (const expression& argument : arguments) argument.for_each(visit);
  }

  form is = form::constant;
  cell constant = empty;
  reference target{};
  const function* callee = nullptr;
  std::vector<expression> arguments{};
};

}  // namespace calc

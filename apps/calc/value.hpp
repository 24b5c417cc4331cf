#pragma once

// Cells inside a kernel, and Calc's arithmetic on their numbers.

#include <yoke/language.hpp>

#include "calc/cell.hpp"

namespace calc {

using yoke::boolean;
using yoke::f64;
using yoke::i64;

/// A cell's content, or a part of a formula's result.
struct value {
  /// #NUM! unless it is finite.
  value(const f64& any);
  /// 1 or 0. As a function's result, it becomes TRUE or FALSE where the book follows Excel.
  value(const boolean& truth);
  value(const f64& its_number, const i64& its_tag, kinds its_kinds)
      : number(its_number), tag(its_tag), may(its_kinds) {}

  static value finite(const f64& number) { return {number, 0, 0}; }
  static value constant(cell content);
  static value unpack(const i64& content, kinds may);
  [[nodiscard]] i64 packed() const;
  /// With TRUE and FALSE as 1 and 0.
  [[nodiscard]] value without_truths() const;

  [[nodiscard]] boolean is_number() const;
  [[nodiscard]] boolean is_empty() const;
  [[nodiscard]] boolean is_truth() const;
  [[nodiscard]] boolean is_text() const;
  [[nodiscard]] boolean is_error() const;

  f64 number;  ///< 0 for an empty cell, a text, TRUE or FALSE, and anything for an error.
  i64 tag;     ///< 0 for a number.
  kinds may;
  bool is_from_boolean = false;
};

value choose(const boolean& condition, const value& a, const value& b);

/// Calc ignores a difference in the last four bits or so, unless it is between whole numbers that are exact.
boolean nearly_equal(const f64& a, const f64& b);
/// `a - b`, or 0 if they are nearly equal.
f64 difference(const f64& a, const f64& b);
/// The whole number that x is when it is rounded to that many significant digits, or else x.
f64 snapped(const f64& x, int digits = 15);

}  // namespace calc

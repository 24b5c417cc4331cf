#pragma once

#include "calc/functions/family.hpp"

namespace calc {

/// The cells of a call's first two lists side by side, each row by row. So a row may be paired with a column.
class paired_lists {
 public:
  /// An error in either becomes the result.
  explicit paired_lists(call& c);

  [[nodiscard]] boolean have_one_length() const { return a_.length == b_.length; }
  [[nodiscard]] boolean have_one_shape() const { return have_one_length() && a_.width == b_.width; }
  [[nodiscard]] i64 length() const { return min(a_.length, b_.length); }
  [[nodiscard]] i64 width() const { return a_.width; }

  /// May be inside a loop. It may leave out pairs of empty cells at the end.
  void for_each(const std::function<void(const value& a, const value& b)>& visit) const;

 private:
  struct list {
    list(tracer& within, const operand_set& operands);

    const expression* member;
    i64 width = 1;
    i64 length = 1;
    i64 end_of_data = 1;
  };

  tracer& tracer_;
  list a_, b_;
};

}  // namespace calc

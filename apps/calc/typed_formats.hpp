#pragma once

// The formats in which a table's values show as they were typed.

#include <unordered_map>

#include "calc/book.hpp"
#include "tabular/values.hpp"

namespace calc {

/// Whether a number's spelling is more than a double and a format can keep: over 15 digits, or a code such as
/// 2310009E13.
bool is_long_id(std::string_view typed);

class typed_formats {
 public:
  /// Unless `is_exact`, a format tells only what CSV output needs: what a value stands for, and its leading zeros.
  typed_formats(format_table& into, bool is_exact);

  [[nodiscard]] format_id of(std::string_view typed, tabular::value read, tabular::notation how);

 private:
  format_id usual_for(tabular::value_kind wanted);

  format_table& table_;
  bool is_exact_;
  std::map<tabular::value_kind, std::optional<format_id>> usual_;
  std::unordered_map<std::string, format_id> by_shape_;
  std::string shape_;
};

/// Gives a column's one format for ids to its other numbers too, if it suits them all: to 12345 beside 01234.
void spread_id_format(column& subject, const format_table& formats);

}  // namespace calc

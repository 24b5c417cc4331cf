#pragma once

// The searches of MATCH and its like. Positions count from 0, and -1 is none.

#include "calc/tracer.hpp"

namespace calc {

/// The searches that a call may make, as far as its arguments show.
struct lookup_ways {
  bool scans = true;  ///< In keys of any order.
  bool bisects = false;
  bool seeks_nearest = false;
};
lookup_ways ways_of_lookup(const expression& call);

/// How it reads the texts that it seeks, in a book that has those rules for criteria.
criteria_rules rules_of_lookup(const expression& call, criteria_rules of_book);

/// An argument that should be one row or one column.
class cell_line {
 public:
  cell_line(tracer& within, const operand_set& operands);

  /// Any cell if the position is not below `length`.
  [[nodiscard]] value at(const i64& position) const;

  area shape;
  boolean is_line;
  i64 length;  ///< 0 if it is no line.
  /// From here on, all its cells are alike.
  i64 end_of_data;

 private:
  tracer& tracer_;
  const expression& member_;
};

/// Of a call's first argument in its second.
class lookup {
 public:
  /// An empty cell is sought as itself if `seeks_empty`. Otherwise it is 0 to Excel, and to Calc nowhere.
  lookup(call& c, bool seeks_empty);

  /// The first or last key that equals it, or fits it as a pattern. If `side` is -1 or 1 and there is none, that of the
  /// next smaller or larger key of its kind.
  [[nodiscard]] i64 scan(const i64& side, const boolean& is_literal, const boolean& from_end) const;
  /// In keys that rise or fall: the last that is not past it. Cells of other kinds are skipped.
  [[nodiscard]] i64 bisect(const boolean& falls) const;

  [[nodiscard]] const cell_line& keys() const { return keys_; }

 private:
  /// The least and the greatest among the cells that meet a test.
  struct hits {
    key_span keys{INT64_MAX, INT64_MIN};
    key_span positions{INT64_MAX, -1};
  };

  [[nodiscard]] hits meeting(const criterion& test) const;
  /// A position after that one, and not after the next key of the kind.
  [[nodiscard]] i64 after(const i64& position, const key_span& kind) const;

  value sought_;
  cell_line keys_;
  const criteria_table& table_;
  const range_index* index_;
  bool is_excel_;
  boolean is_nowhere_ = false;
};

}  // namespace calc

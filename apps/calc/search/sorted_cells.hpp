#pragma once

#include "calc/search/keys.hpp"

namespace calc {

/// The cells of a range in the order of their keys. A *slot* is a position in that
/// order. For a range that moves, a wavelet matrix answers for any run of places in log n steps: its levels hold the
/// bits of each place's slot from the highest down, and each level has the places with a 0 in the one above first.
class sorted_cells {
 public:
  /// `keys` are by place. If `errors_stay`, those keep the order of their places, and count as `first_error`.
  sorted_cells(std::vector<std::int64_t> keys, bool range_moves, bool errors_stay);

  /// Inside a kernel: how many of those places have keys below `limit`.
  [[nodiscard]] i64 count_below(const key_span& places, const i64& limit) const;
  /// Inside a kernel: the key that has `k` of those places before it. Any key if there is none.
  [[nodiscard]] i64 key_at(const key_span& places, const i64& k) const;

  [[nodiscard]] bool has_errors() const { return is_error(keys_.back()); }
  [[nodiscard]] std::int64_t bytes() const { return std::ssize(keys_) * 8 + bits_.bytes(); }

 private:
  /// Follows the places down the levels. `turn` gets a level's bit and how many have a 0 there, and says whether to go
  /// on with those that have a 1.
  void descend(const key_span& places, const std::function<boolean(const i64& bit, const i64& zeros)>& turn) const;

  std::vector<std::int64_t> keys_;  ///< By slot.
  counted_bits bits_;
  std::vector<std::int64_t> runs_;   ///< Of each level, in `bits_`.
  std::vector<std::int64_t> zeros_;  ///< In each level.
};

}  // namespace calc

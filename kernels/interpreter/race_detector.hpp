#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_map>

#include "ir/launch.hpp"

namespace yoke::ir {

/// Remembers who touched which bytes, for items that run one after another.
class race_detector {
 public:
  struct touch {
    std::int64_t item = 0;  ///< Its position in the range.
    id at = none;
  };

  /// Every access covers whole cells of `cell_bytes`.
  explicit race_detector(std::int64_t cell_bytes) : cell_bytes_(cell_bytes) {}

  /// Notes an access, and returns another item's access that it races with. A store that `repeats` the
  /// bytes that are there does not race with the store that put them there.
  std::optional<touch> note(std::int64_t address, std::int64_t bytes, op code, bool repeats, touch now);

  /// The items below this one no longer race with any.
  void forget_before(std::int64_t item) { first_item_ = item; }

 private:
  /// The first of a kind is enough: if that is the item that runs now, no earlier item has made such an access.
  struct cell {
    touch writer;
    touch first_reader;
    touch first_atomic;
  };
  static constexpr std::int64_t page_cells = 1024;

  std::int64_t cell_bytes_;
  std::int64_t first_item_ = 0;
  std::unordered_map<std::int64_t, std::array<cell, page_cells>> pages_;
};

}  // namespace yoke::ir

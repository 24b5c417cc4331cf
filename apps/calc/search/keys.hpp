#pragma once

// A cell's *key* is an integer that orders it: numbers, the empty cell, FALSE and TRUE, texts, and then errors. That of
// a text is `first_text` plus its rank, and those of the other tags are the tags themselves.

#include <functional>
#include <vector>

#include "calc/value.hpp"

namespace calc {

/// The key of a packed number, and the packed number of a key. Tags stay as they are, and -0 becomes 0.
i64 flipped(const i64& bits);

/// The keys from `low` to `high`, with both.
struct key_span {
  /// Those of all numbers or of FALSE and TRUE, if `key` is among them, and otherwise those of all texts.
  static key_span of_kind(const i64& key);
  /// `key`, and those of the numbers that are nearly equal to its own.
  static key_span around(const i64& key);

  [[nodiscard]] boolean holds(const i64& key) const { return key >= low && key <= high; }

  i64 low;
  i64 high;
};

/// Whether any of some keys pass a test, and whether all do.
struct verdict {
  boolean any;
  boolean all;
};

/// Runs of bits, in which a kernel counts the ones before any position with one load.
class counted_bits {
 public:
  /// Adds a run, and returns where it starts.
  std::int64_t append(std::span<const std::uint8_t> bits);
  /// Inside a kernel. `position` may be the run's length.
  [[nodiscard]] i64 ones_before(const i64& run, const i64& position) const;
  [[nodiscard]] std::int64_t bytes() const { return std::ssize(words_) * 8; }

 private:
  std::vector<std::int64_t> words_;  ///< 32 bits each, under the count of the run's earlier ones.
};

/// Inside a kernel: how many of the rising `keys` are below `limit`.
i64 count_below(std::span<const std::int64_t> keys, const i64& limit);

/// For a kernel to read.
template <class T>
yoke::view<const T> reading(const std::vector<T>& elements) {
  return {elements.data(), elements.size()};
}

}  // namespace calc

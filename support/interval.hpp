#pragma once

#include <cstdint>

namespace yoke::support {

/// The integers from `first` up to but not including `last`: addresses, or positions of items.
struct interval {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] std::int64_t size() const { return last - first; }
  bool operator==(const interval&) const = default;
};

}  // namespace yoke::support

#pragma once

// How values and control differ between SIMD lanes that hold consecutive columns, or a team's workers.

#include <vector>

#include "ir/outline.hpp"

namespace yoke::ir {

struct lane_shape {
  enum class kind : std::uint8_t { uniform, linear, varying };

  kind is = kind::uniform;
  /// Linear: lane k holds lane 0's value + k × stride.
  std::int64_t stride = 0;
  /// Linear in all of its bits. Otherwise, as after widening an int that may have wrapped, only in the low 32.
  bool whole = true;
  /// Varying, but consecutive in most vectors, like a clamped index.
  bool often_consecutive = false;

  [[nodiscard]] bool uniform() const { return is == kind::uniform; }
  [[nodiscard]] bool linear() const { return is == kind::linear; }
  [[nodiscard]] bool varying() const { return is == kind::varying; }
  bool operator==(const lane_shape&) const = default;
};

struct uniformity {
  /// Of each result and each variable.
  std::vector<lane_shape> shapes;
  /// For a set: lanes that skip it may read the variable later, so they must keep their value.
  /// For a loop: lanes leave it, or skip parts of it, separately.
  /// For a jump: it takes only some of the lanes that would otherwise arrive where it goes.
  std::vector<bool> masked;
};

/// With one lane, everything is uniform.
uniformity find_uniformity(const function& kernel, const outline& shape, unsigned lanes);

}  // namespace yoke::ir

#pragma once

#include <optional>

#include "ir/outline.hpp"

namespace yoke::ir {

/// A loop whose test compares a counter with a constant. The counter starts at a constant each time that the loop does,
/// and only the loop's one step, after the test, changes it.
struct constant_count {
  id counter = none;
  std::size_t passes = 0;  ///< Unless a jump ends it sooner.
  wide step = 0;           ///< 0 if the counter wraps on the way.
};

/// Empty for any other loop, and for one of more than `most_passes`.
std::optional<constant_count> constant_count_of(const function& kernel, const outline& shape, id loop,
                                                std::size_t most_passes);

}  // namespace yoke::ir

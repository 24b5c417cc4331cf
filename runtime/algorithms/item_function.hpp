#pragma once

#include <yoke/parallel_reduce.hpp>

#include "api/launching.hpp"

namespace yoke::runtime {

/// A user's lambda that returns a value, traced once, for the kernels of an algorithm to call.
class item_function {
 public:
  /// Its result is converted to `type`. Throws usage_error if it calls return_.
  item_function(detail::traced_function body, ir::scalar type, const ir::origin& source);

  /// Inside a kernel.
  detail::operand operator()(std::span<const detail::operand> arguments) const {
    return ir::replay(recorded_, arguments);
  }

  /// For a function of indices. Throws bounds_error if one of the items is certain to access what does not exist.
  void refuse_out_of_bounds(launch& items) const;

  /// Tells it from other lambdas whose traces have the same shape.
  const std::uintptr_t identity;

 private:
  ir::trace recorded_;
};

/// Launches a kernel of two indices, whose items stand for `users_items` of the user's. Kernels that differ in their
/// constants should differ in `identity`.
report launch_tiles(std::int64_t rows, std::int64_t cols, std::int64_t users_items, std::uintptr_t identity,
                    support::function_ref<void(const i64&, const i64&)> body, const options& settings,
                    detail::site where);

/// Inside a kernel: a number that differs from launch to launch.
inline i64 varying_number(std::int64_t value) { return i64(ir::record_argument(value)); }

}  // namespace yoke::runtime

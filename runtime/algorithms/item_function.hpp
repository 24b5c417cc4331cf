#pragma once

#include <yoke/parallel_reduce.hpp>

#include "api/launching.hpp"

namespace yoke::runtime {

/// A user's lambda that returns a value, traced once, for the kernels of an algorithm to call.
class item_function {
 public:
  /// Its result is converted to `type(its own type)`. Throws usage_error if it calls return_.
  item_function(detail::traced_function body, support::function_ref<ir::scalar(ir::scalar)> type,
                const ir::origin& source);
  item_function(detail::traced_function body, ir::scalar type, const ir::origin& source)
      : item_function(body, [type](ir::scalar /*own*/) { return type; }, source) {}

  [[nodiscard]] ir::scalar type() const { return recorded_.nodes.back().type; }

  /// Inside a kernel.
  detail::operand operator()(std::span<const detail::operand> arguments) const {
    return ir::replay(recorded_, arguments);
  }

  /// The same, as the user's item at `position`, which a fault then names.
  detail::operand operator()(std::span<const detail::operand> arguments, const i64& position) const;

  /// For a function of indices: the arrays in which those items are not proved to stay. Throws if they are certain to
  /// leave one, or to race.
  [[nodiscard]] std::vector<detail::memory> arrays_in_doubt(launch& items) const;
  [[nodiscard]] std::span<const detail::memory> arrays() const { return recorded_.arrays; }
  /// Of its operations and constants.
  [[nodiscard]] std::uint64_t hash() const;

  /// Tells it from other lambdas whose traces have the same shape.
  const std::uintptr_t identity;

 private:
  ir::trace recorded_;
};

/// Launches a kernel of two indices, whose items stand for many of the user's. Kernels that differ in their
/// constants should differ in `identity`.
report launch_tiles(std::int64_t rows, std::int64_t cols, const users_checks& users, std::uintptr_t identity,
                    support::function_ref<void(const i64&, const i64&)> body, const options& settings,
                    detail::site where);

/// Inside a kernel: a number that differs from launch to launch.
inline i64 varying_number(std::int64_t value) { return i64(ir::record_argument(value)); }

}  // namespace yoke::runtime

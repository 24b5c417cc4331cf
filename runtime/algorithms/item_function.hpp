#pragma once

#include <yoke/team.hpp>

#include "api/launching.hpp"

namespace yoke::runtime {

/// The numbers of a traced value, or of several.
using leaves = std::vector<detail::operand>;

/// A user's lambda that returns a value, traced once, for the kernels of an algorithm to call.
class item_function {
 public:
  /// Each leaf of its result is converted to `type(its number, its own type)`. Throws usage_error if it calls return_.
  /// `checks` says whether YOKE_CHECK is on.
  item_function(detail::traced_function body, support::function_ref<ir::scalar(std::size_t, ir::scalar)> type,
                const ir::origin& source, bool checks);
  /// One of Yoke's own, whose `body` records its parameters and returns its result.
  item_function(support::function_ref<leaves()> body, const ir::origin& source);

  /// Takes a trace that does other work first, and ends as its own does. `of_trace` tells that from others.
  void replace_trace(ir::trace longer, std::uint64_t of_trace);

  [[nodiscard]] ir::scalar type(std::size_t leaf) const {
    return recorded_.nodes[recorded_.nodes.size() - leaves_ + leaf].type;
  }

  /// Inside a kernel.
  leaves operator()(std::span<const detail::operand> arguments) const;

  /// The same, as the user's item at `position`, which a fault then names.
  leaves operator()(std::span<const detail::operand> arguments, const i64& position) const;

  [[nodiscard]] const ir::trace& recorded() const { return recorded_; }
  /// The same for functions whose traces have one shape.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] std::span<const detail::memory> arrays() const { return recorded_.arrays; }
  /// Whether a kernel can afford two copies of it.
  [[nodiscard]] bool is_brief() const;
  /// Of its operations and constants.
  [[nodiscard]] std::uint64_t hash() const;

  /// Tells it from other lambdas whose traces have the same shape.
  const std::uintptr_t identity = 0;

 private:
  std::size_t leaves_ = 0;
  ir::trace recorded_;
  std::uint64_t serial_ = 0;
};

/// One of Yoke's own launches, whose items are teams that each do a tile of the user's items.
struct tile_launch {
  range tiles;
  std::int64_t members;
  users_checks users;
  /// Kernels that differ in their constants should differ in this.
  std::uint64_t identity;
};

using tile_body = support::function_ref<void(const team<1>&, const i64& tile)>;

report launch_tiles(const tile_launch& shape, tile_body body, const options& settings, detail::site where);

/// Inside a kernel: a number that differs from launch to launch.
inline i64 varying_number(std::int64_t value) { return i64(ir::record_argument(value)); }

}  // namespace yoke::runtime

#pragma once

// How a chunk's items become work-groups and commands. All of it is arithmetic on descriptions.

#include <vector>

#include "accelerator/driver.hpp"

namespace yoke::devices {

/// A CPU's driver keeps a whole group's private arrays on one thread's stack, and PoCL many of its values too. A GPU
/// has those in its own memory.
std::int64_t largest_group_on_a_stack(const ir::function& kernel);

/// One command runs at most this many slabs of a foreign kernel, and never crosses a multiple of the number.
std::int64_t slabs_per_command(const ir::foreign_kernel& kernel);

/// Whether a command has no more groups than every driver allows.
bool fits_any_device(const launch_shape& shape);

/// One kernel on one device.
class launch_shapes {
 public:
  /// `largest_group` is the driver's limit for the kernel.
  launch_shapes(const device_info& info, const ir::function& kernel, std::int64_t largest_group);

  [[nodiscard]] grain grain_for(const ir::box& range) const;
  /// The commands for the items of `range` at those positions.
  [[nodiscard]] std::vector<launch_shape> commands_for(const ir::box& range, ir::interval positions) const;

 private:
  [[nodiscard]] ir::point group_for(const ir::box& range) const;

  bool is_cpu_;
  std::int64_t units_;
  ir::point largest_extents_{1, 1, 1};
  std::int64_t smallest_group_;
  std::int64_t largest_group_;
  std::int64_t widest_group_;  ///< Where there are rows enough for the rest of a group.
  std::int64_t team_workers_;  ///< 0 unless the items are teams.
  ir::point foreign_group_{};
  std::int64_t slabs_per_command_ = 0;  ///< 0 for a traced kernel.
};

}  // namespace yoke::devices

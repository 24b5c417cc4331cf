#pragma once

#include <vector>

#include "variant.hpp"

namespace yoke::runtime {

/// One device's chunk: the items from position `from` up to `to`.
struct assignment {
  devices::device* device = nullptr;
  std::int64_t from = 0;
  std::int64_t to = 0;
  ir::footprint regions{};
  devices::executable* code = nullptr;
};

/// Shares a launch between the devices that it asks for and that can run it, and compiles for them. Nothing runs. The
/// report gets the reason for each device that is left out. If all are, the host takes the launch.
std::vector<assignment> plan_launch(variant& code, launch& call);

}  // namespace yoke::runtime

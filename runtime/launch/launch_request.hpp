#pragma once

#include "analysis/interval_set.hpp"
#include "launch/settings.hpp"

namespace yoke::runtime {

/// What the user asked for: all that planning a launch depends on, but for the kernel's code.
struct launch_request {
  ir::origin source;
  const options* given;
  settings wanted;
  unsigned rank;
  ir::box range;
  ir::bindings bound{};
  /// Not 0 where each position of the range stands for many of the user's items: how many those are in all.
  std::int64_t users_items = 0;
  bool prints = false;

  /// A position or a count of positions, in the user's items.
  [[nodiscard]] std::int64_t for_user(std::int64_t positions) const {
    return users_items == 0 ? positions : static_cast<std::int64_t>(ir::wide{positions} * users_items / range.items());
  }

  [[nodiscard]] ir::interval_set for_user(const ir::interval_set& positions) const {
    ir::interval_set items;
    for (const ir::interval& part : positions) items.add({for_user(part.first), for_user(part.last)});
    return items;
  }
};

}  // namespace yoke::runtime

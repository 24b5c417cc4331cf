#include <algorithm>

#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

constexpr std::size_t most_remembered = 64;

/// Drops each store whose element a later one of its block overwrites, with no other look at that memory between.
function drop_dead_stores(const function& kernel) {
  std::vector<bool> is_dead(kernel.size());
  std::vector<id> later;
  for (id at = kernel.size(); at-- > 0;) {
    const instruction& in = kernel[at];
    if (in.code == op::store && !kernel.array_of(at).is_private()) {
      is_dead[at] = std::ranges::any_of(
          later, [&](id store) { return kernel[store].immediate == in.immediate && kernel[store].a == in.a; });
      if (!is_dead[at] && later.size() < most_remembered) later.push_back(at);
    } else if (is_access(in.code)) {
      std::erase_if(later, [&](id store) { return kernel.array_of(store).alias == kernel.array_of(at).alias; });
    } else if (is_control(in.code) || in.code == op::require || in.code == op::barrier) {
      later.clear();
    }
  }
  if (std::ranges::count(is_dead, true) == 0) return kernel;
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    if (!is_dead[at]) renamed[at] = out.copy(kernel[at], renamed);
  }
  return out.finish();
}

}  // namespace

function share_loads(const function& kernel) {
  const outline shape(kernel);
  const std::vector<bool> written = written_arrays(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  std::vector<id> current;  // Stores and unguarded loads that have run, and whose elements cannot have changed since.
  const auto forget = [&](const auto& is_stale) { std::erase_if(current, is_stale); };

  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::load && !kernel.array_of(at).is_private()) {
      const auto same = std::find_if(current.begin(), current.end(), [&](id access) {
        return kernel[access].immediate == in.immediate && renamed[kernel[access].a] == renamed[in.a];
      });
      if (same != current.end()) {
        renamed[at] = renamed[kernel[*same].code == op::store ? kernel[*same].b : *same];
        continue;
      }
      if (in.b == none && current.size() < most_remembered) current.push_back(at);
    } else if (is_write(in.code)) {
      forget([&](id access) { return kernel.array_of(access).alias == kernel.array_of(at).alias; });
      if (in.code == op::store && !kernel.array_of(at).is_private() && current.size() < most_remembered)
        current.push_back(at);
    } else if (in.code == op::loop_begin || in.code == op::barrier) {
      forget([&](id access) { return written[kernel[access].immediate]; });
    } else if (in.code == op::else_begin || in.code == op::if_end || in.code == op::loop_next ||
               in.code == op::loop_end) {
      forget([&](id access) { return access > shape.parent(at); });
    }
    renamed[at] = out.copy(in, renamed);
  }
  return drop_dead_stores(out.finish());
}

}  // namespace yoke::ir

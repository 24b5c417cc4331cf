#include <algorithm>

#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {

function share_loads(const function& kernel) {
  constexpr std::size_t most_remembered = 64;
  const outline shape(kernel);
  const std::vector<bool> written = written_arrays(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  std::vector<id> current;  // Unguarded loads that have run, and whose elements cannot have changed since.
  const auto forget = [&](const auto& is_stale) { std::erase_if(current, is_stale); };

  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::load && !kernel.array_of(at).is_private()) {
      const auto same = std::find_if(current.begin(), current.end(), [&](id load) {
        return kernel[load].immediate == in.immediate && renamed[kernel[load].a] == renamed[in.a];
      });
      if (same != current.end()) {
        renamed[at] = renamed[*same];
        continue;
      }
      if (in.b == none && current.size() < most_remembered) current.push_back(at);
    } else if (is_write(in.code)) {
      forget([&](id load) { return kernel.array_of(load).alias == kernel.array_of(at).alias; });
    } else if (in.code == op::loop_begin) {
      forget([&](id load) { return written[kernel[load].immediate]; });
    } else if (in.code == op::else_begin || in.code == op::if_end || in.code == op::loop_next ||
               in.code == op::loop_end) {
      forget([&](id load) { return load > shape.parent(at); });
    }
    renamed[at] = out.copy(in, renamed);
  }
  return out.finish();
}

}  // namespace yoke::ir

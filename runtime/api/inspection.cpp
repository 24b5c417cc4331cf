// The entry point behind inspect_item.

#include <fmt/format.h>

#include <yoke/detail/launch.hpp>
#include <yoke/error.hpp>

#include "api/launching.hpp"
#include "api/open_batches.hpp"
#include "api/users_lambda.hpp"
#include "data/launch_buffers.hpp"
#include "interpreter/interpreter.hpp"
#include "ranks/ranks.hpp"

namespace yoke::detail {
namespace {

ir::box box_of(const item_indices& item, const runtime::launch& whole) {
  ir::box alone{item.indices, item.indices};
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    if (item.rank != whole.rank || item.indices[d] < whole.range.first[d] || item.indices[d] >= whole.range.last[d]) {
      throw usage_error(
          fmt::format("{} has no item {} to inspect.\nGive an index within the range for each of its dimensions.",
                      whole.source.prefix(), ir::describe_item(item.indices, item.rank)));
    }
    ++alone.last[d];
  }
  return alone;
}

}  // namespace

// The kernel gets no guards and is not examined, so that the item runs up to its fault.
std::string inspect_lambda(const index_space& items, const item_indices& item, const traced_body& body, site where) {
  const options none;
  runtime::launch call = runtime::open_launch(items, none, where);
  call.range = box_of(item, call);
  ir::trace recorded;
  runtime::trace_users_lambda(recorded, body, reinterpret_cast<std::uintptr_t>(body.call), call.source, true);
  ir::launch_layout layout;
  ir::find_layout(layout, call.rank, call.range, recorded.arrays);
  const runtime::variant code(layout, ir::to_function(recorded, {}, layout, call.source), 0);
  for (const memory& array : recorded.arrays) recorded.values.push_back(static_cast<std::uint64_t>(array.count));
  call.bound = {recorded.values, recorded.arrays};

  ir::footprint regions = code.footprint(call, 0, 1);
  runtime::await_earlier_launches(code, call);
  const runtime::launch_buffers buffers(code, call, runtime::launch_buffers::which::all);
  buffers.refuse_loans(regions, call);
  // What it writes is put back, so the host needs those values too, and other copies stay good.
  for (std::size_t alias = 0; alias < regions.size(); ++alias) {
    ir::region touched = std::move(regions[alias].reads);
    touched.insert(touched.end(), regions[alias].writes.begin(), regions[alias].writes.end());
    regions[alias] = {};
    regions[alias].reads = std::move(touched);
    if (runtime::buffer_state* buffer = buffers.of(alias); buffer != nullptr && !regions[alias].reads.empty())
      runtime::ranks::before_access(*buffer, regions[alias].hull(), true, false, where);
  }
  runtime::fetch_count fetched;
  buffers.before_host(regions, fetched);
  return ir::narrate(code.kernel, call.bound, item.indices, call.source);
}

}  // namespace yoke::detail

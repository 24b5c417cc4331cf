#include "data/launch_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "opencl/discovery.hpp"

namespace yoke::runtime {

using ir::intervals_around;

launch_buffers::launch_buffers(const variant& code, const launch& call, bool only_needing_care) {
  if (only_needing_care && !buffer_state::any_needs_care()) return;
  for (std::size_t array = 0; array < call.bound.arrays.size(); ++array) {
    if (call.bound.arrays[array].count == 0 || code.kernel.arrays[array].alias != array) continue;
    std::shared_ptr<buffer_state> found = buffer_state::at(ir::address_of(call.bound.arrays[array]));
    if (!found || (only_needing_care && !found->needs_care())) continue;
    by_alias_.resize(code.kernel.arrays.size());
    by_alias_[array] = std::move(found);
  }
}

void launch_buffers::refuse_loans(const ir::footprint& regions, const launch& call) const {
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) == nullptr || !of(alias)->needs_care()) continue;
    const auto lent =
        of(alias)->loan_against(intervals_around(regions[alias].reads), intervals_around(regions[alias].writes));
    if (!lent) continue;
    throw usage_error(
        fmt::format("{} cannot start: the span from {}:{} still holds {}.\nEnd the span's scope before the launch.",
                    call.source.prefix(), lent->where.file, lent->where.line, of(alias)->name_of(lent->part)));
  }
}

bool launch_buffers::are_home() const {
  return std::ranges::all_of(by_alias_, [](const auto& buffer) { return !buffer || buffer->is_home(); });
}

void launch_buffers::before_host(const ir::footprint& regions, fetch_count& fetched) const {
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) != nullptr) of(alias)->bring_home(needed_by(regions[alias]), fetched);
  }
  // From now on nobody must fetch old values over the new ones.
  after_host(regions);
}

// Another chunk may have uploaded these bytes meanwhile, as gaps between those that it needs.
void launch_buffers::after_host(const ir::footprint& regions) const {
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) != nullptr && !regions[alias].writes.empty())
      of(alias)->host_wrote(intervals_around(regions[alias].writes));
  }
}

ir::interval_set needed_by(const ir::alias_footprint& regions) {
  return intervals_around(regions.reads) |
         (intervals_around(regions.writes) - ir::intervals_within(regions.overwritten));
}

void count_fetches(const fetch_count& fetched, report& outcome) {
  for (std::size_t number = 1; number < fetched.size(); ++number) {
    const auto own =
        std::ranges::find(outcome.shares, devices::discover_opencl().devices[number - 1]->id(), &share::device);
    (own != outcome.shares.end() ? own->bytes_from_device : outcome.bytes_from_others) += fetched[number];
  }
}

}  // namespace yoke::runtime

#include "data/launch_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

#include "opencl/discovery.hpp"

namespace yoke::runtime {

using ir::stretches_around;

launch_buffers::launch_buffers(const variant& code, const launch& call, bool only_needing_care) {
  if (only_needing_care && !residence::any_needs_care()) return;
  for (std::size_t array = 0; array < call.bound.arrays.size(); ++array) {
    if (call.bound.arrays[array].count == 0 || code.kernel.arrays[array].group != array) continue;
    std::shared_ptr<residence> found = residence::at(ir::address_of(call.bound.arrays[array]));
    if (!found || (only_needing_care && !found->needs_care())) continue;
    of_group_.resize(code.kernel.arrays.size());
    of_group_[array] = std::move(found);
  }
}

void launch_buffers::refuse_loans(const ir::footprint& regions, const launch& call) const {
  for (std::size_t group = 0; group < of_group_.size(); ++group) {
    if (of(group) == nullptr || !of(group)->needs_care()) continue;
    const auto lent =
        of(group)->loan_against(stretches_around(regions[group].reads), stretches_around(regions[group].writes));
    if (!lent) continue;
    throw usage_error(
        fmt::format("{} cannot start: the span from {}:{} still holds {}.\nEnd the span's scope before the launch.",
                    call.source.prefix(), lent->where.file, lent->where.line, of(group)->name_of(lent->part)));
  }
}

bool launch_buffers::are_home() const {
  return std::ranges::all_of(of_group_, [](const auto& buffer) { return !buffer || buffer->is_home(); });
}

void launch_buffers::before_host(const ir::footprint& regions, fetch_count& fetched) const {
  for (std::size_t group = 0; group < of_group_.size(); ++group) {
    if (of(group) != nullptr) of(group)->bring_home(needed_by(regions[group]), fetched);
  }
  // From now on nobody must fetch old values over the new ones.
  after_host(regions);
}

// Another chunk may have uploaded these bytes meanwhile, as gaps between those that it needs.
void launch_buffers::after_host(const ir::footprint& regions) const {
  for (std::size_t group = 0; group < of_group_.size(); ++group) {
    if (of(group) != nullptr && !regions[group].writes.empty())
      of(group)->host_wrote(stretches_around(regions[group].writes));
  }
}

ir::interval_set needed_by(const ir::group_footprint& regions) {
  return stretches_around(regions.reads) |
         (stretches_around(regions.writes) - ir::stretches_within(regions.overwritten));
}

void count_fetches(const fetch_count& fetched, report& outcome) {
  for (std::size_t number = 1; number < fetched.size(); ++number) {
    const auto own =
        std::ranges::find(outcome.shares, devices::discover_opencl().devices[number - 1]->id(), &share::device);
    (own != outcome.shares.end() ? own->bytes_from_device : outcome.bytes_from_others) += fetched[number];
  }
}

}  // namespace yoke::runtime

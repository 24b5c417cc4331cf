#include "data/launch_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <yoke/error.hpp>

namespace yoke::runtime {

using ir::intervals_around;

launch_buffers::launch_buffers(const variant& code, const launch_request& call, which wanted)
    : alias_count_(code.kernel.arrays.size()) {
  const bool only_needing_care = wanted == which::needing_care;
  if (only_needing_care && !buffer_state::any_needs_care()) return;
  for (std::size_t array = 0; array < call.bound.arrays.size(); ++array) {
    if (call.bound.arrays[array].count == 0 || code.kernel.arrays[array].alias != array) continue;
    std::shared_ptr<buffer_state> found = buffer_state::at(ir::address_of(call.bound.arrays[array]));
    if (!found || (only_needing_care && !found->needs_care())) continue;
    by_alias_.resize(alias_count_);
    by_alias_[array] = std::move(found);
  }
}

std::vector<buffer_facts> launch_buffers::facts_for(const devices::connection& link) const {
  std::vector<buffer_facts> facts(alias_count_);
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) != nullptr)
      facts[alias] = {of(alias)->bytes, of(alias)->last_use_in(link).has_value(), of(alias)->is_programs_in(link)};
  }
  return facts;
}

bool launch_buffers::need_checking() const {
  return std::ranges::any_of(by_alias_, [](const auto& buffer) { return buffer && buffer->needs_checking(); });
}

void launch_buffers::refuse_loans(const ir::footprint& regions, const launch_request& call) const {
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) == nullptr || !of(alias)->needs_checking()) continue;
    const auto lent =
        of(alias)->loan_against(intervals_around(regions[alias].reads), intervals_around(regions[alias].writes));
    if (!lent) continue;
    throw usage_error(
        fmt::format("{} cannot start: the span from {}:{} still holds {}.\nEnd the span's scope before the launch.",
                    call.source.prefix(), lent->where.file, lent->where.line, of(alias)->name_of(lent->part)));
  }
}

std::int64_t launch_buffers::bytes_away() const {
  std::int64_t bytes = 0;
  for (const auto& buffer : by_alias_) bytes += buffer ? buffer->bytes_away() : 0;
  return bytes;
}

void launch_buffers::count_launch() const {
  for (const auto& buffer : by_alias_) {
    if (buffer) buffer->count_launch();
  }
}

void launch_buffers::before_host(const ir::footprint& regions, fetch_count& fetched) const {
  for (std::size_t alias = 0; alias < by_alias_.size(); ++alias) {
    if (of(alias) != nullptr) of(alias)->bring_home(devices::needed_by(regions[alias]), fetched);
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

}  // namespace yoke::runtime

#include "data/placer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace yoke::runtime {

using devices::place;
using devices::transfer_plan;

void placer::open(std::shared_ptr<devices::connection> link, const launch_buffers& buffers, bool has_siblings,
                  fetch_count& fetched) {
  link_ = std::move(link);
  buffers_ = &buffers;
  bool needs_memory = plan.streaming_bytes > 0 || plan.limits.private_bytes > 0;
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const alias_plan& own = plan.aliases[alias];
    blocks_[alias].origin = own.block.first;
    if (own.is_kept()) blocks_[alias].memory = buffers.of(alias)->use_copy_in(*link_);
    needs_memory |= own.how_long != stay::for_a_chunk && !blocks_[alias].memory;
  }
  chunk_room_ = plan.chunk_bytes;
  if (plan.wraps_whole_launch) {
    std::vector<ir::interval> hulls(blocks_.size());
    for (std::size_t alias = 0; alias < hulls.size(); ++alias) {
      const ir::interval hull = plan.aliases[alias].hull;
      if (plan.place_of(alias, hull, has_siblings) == place::host_memory) hulls[alias] = hull;
    }
    wrap(hulls);
  }
  if (!needs_memory && plan.limits.copies) return;

  link_->memory.count_private_arrays(plan.limits.private_bytes);
  make_room(fetched);
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const alias_plan& own = plan.aliases[alias];
    if (own.how_long == stay::for_a_chunk || blocks_[alias].memory) continue;
    blocks_[alias].memory = own.is_kept() ? buffers.of(alias)->make_copy_in(device, *link_)
                                          : link_->allocate(static_cast<std::uint64_t>(own.block.size()));
  }
  const std::uint64_t budget = plan.limits.budget;
  chunk_room_ = std::max(chunk_room_, (budget - std::min(budget, link_->memory.in_use())) / plan.depth);
}

void placer::make_room(fetch_count& fetched) const {
  std::uint64_t needed = plan.staying_bytes + plan.streaming_bytes;
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const auto own = blocks_.begin() + static_cast<std::ptrdiff_t>(alias);
    const auto is_same = [&](const lasting_block& other) { return other.memory == own->memory; };
    if (plan.aliases[alias].is_kept() && !plan.aliases[alias].is_programs && own->memory &&
        std::none_of(blocks_.begin(), own, is_same))
      needed -= static_cast<std::uint64_t>(plan.aliases[alias].block.size());
  }
  const auto is_short = [&] { return link_->memory.in_use() + needed > plan.limits.budget; };
  if (!is_short()) return;

  std::map<std::uint64_t, std::shared_ptr<buffer_state>> by_age;
  for (const std::shared_ptr<buffer_state>& buffer : buffer_state::all()) {
    const auto keeps_it = [&](const alias_plan& own) { return own.is_kept() && own.block == buffer->bytes; };
    if (const auto used = buffer->last_use_in(*link_);
        used && buffer->can_leave(*link_) && std::ranges::none_of(plan.aliases, keeps_it))
      by_age[*used] = buffer;
  }
  for (auto oldest = by_age.begin(); oldest != by_age.end() && is_short(); ++oldest)
    oldest->second->evict(*link_, fetched);
}

void placer::wrap(const std::vector<ir::interval>& hulls) {
  for (const ir::interval& wrapping : plan_wrappings(hulls)) {
    std::vector<std::size_t> inside;
    for (std::size_t alias = 0; alias < hulls.size(); ++alias) {
      if (hulls[alias].size() > 0 && wrapping.first <= hulls[alias].first && hulls[alias].last <= wrapping.last)
        inside.push_back(alias);
    }
    const auto memory = link_->wrap(
        wrapping, std::ranges::any_of(inside, [&](std::size_t alias) { return plan.aliases[alias].is_written; }));
    for (const std::size_t alias : inside) blocks_[alias] = {memory, wrapping.first};
  }
}

void placer::close() {
  for (lasting_block& own : blocks_) own = {};
  link_ = nullptr;
}

bool placer::holds(const ir::footprint& regions) const { return plan.fits(regions, chunk_room_); }

void placer::fetch_borders(const variant& code, const launch_request& call, const devices::chunk_plan& chunk,
                           fetch_count& fetched) const {
  std::vector<ir::footprint> others;
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const transfer_plan& transfers = chunk.transfers[alias];
    const alias_plan& own = plan.aliases[alias];
    if (!own.has_shared_borders || !own.is_kept() || transfers.where != place::resident) continue;
    if (others.empty()) {
      others.push_back(code.footprint(call, 0, chunk.items.first));
      others.push_back(code.footprint(call, chunk.items.last, call.range.items()));
    }
    for (const ir::footprint& regions : others)
      buffers_->of(alias)->try_to_bring_home(transfers.written & ir::intervals_around(regions[alias].reads), fetched);
  }
}

void placer::prepare(placed_chunk& chunk, fetch_count& fetched) {
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    chunk.placements[alias].missing.clear();
    chunk.placements[alias].saved.clear();
    chunk.only_there[alias].clear();
  }
  if (!plan.limits.copies && !plan.wraps_whole_launch) {
    std::vector<ir::interval> hulls;
    hulls.reserve(blocks_.size());
    for (const transfer_plan& transfers : chunk.plan.transfers)
      hulls.push_back(transfers.where == place::host_memory ? transfers.hull : ir::interval{});
    std::ranges::fill(blocks_, lasting_block());
    wrap(hulls);
  }
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const transfer_plan& transfers = chunk.plan.transfers[alias];
    devices::placement& at = chunk.placements[alias];
    lasting_block& own = blocks_[alias];
    buffer_state* buffer = buffers_->of(alias);
    const bool protects = transfers.is_in_out && !chunk.plan.is_unprotected;
    at.memory = own.memory;
    at.origin = own.origin;
    if (transfers.where == place::resident && plan.aliases[alias].is_kept()) {
      buffer->reserve(*link_, transfers, at.missing, chunk.only_there[alias], fetched);
      if (protects) at.saved = chunk.only_there[alias];
      continue;
    }
    if (buffer != nullptr && buffer->needs_care()) {
      buffer->bring_home(transfers.needed, fetched);
      // The writer may fail, and the old values then stay.
      buffer->try_to_bring_home(transfers.written, fetched);
    }
    if (transfers.where == place::host_memory && protects) at.saved = transfers.written;
    if (transfers.where == place::resident) {
      at.missing = transfers.needed - own.uploaded;
      own.uploaded |= at.missing;
    }
  }
}

void placer::note_write(std::size_t alias, place where, const ir::interval_set& written) const {
  if (buffers_->of(alias) == nullptr || written.empty()) return;
  if (where == place::resident) {
    buffers_->of(alias)->device_wrote(*link_, written);
  } else {
    buffers_->of(alias)->host_wrote(written);
  }
}

void placer::commit(placed_chunk& chunk) const {
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    chunk.placements[alias].memory = nullptr;
    note_write(alias, chunk.plan.transfers[alias].where, chunk.plan.transfers[alias].written);
  }
}

void placer::commit_part(placed_chunk& chunk, std::span<const ir::interval_set> written) const {
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    chunk.placements[alias].memory = nullptr;
    note_write(alias, chunk.plan.transfers[alias].where, written[alias]);
  }
}

bool placer::roll_back(placed_chunk& chunk, devices::aftermath left, const std::string& reason) const {
  bool repeatable = true;
  for (std::size_t alias = 0; alias < blocks_.size(); ++alias) {
    const transfer_plan& transfers = chunk.plan.transfers[alias];
    devices::placement& at = chunk.placements[alias];
    buffer_state* buffer = buffers_->of(alias);
    at.memory = nullptr;
    if (transfers.where != place::resident || !plan.aliases[alias].is_kept()) {
      if (!left.ran && !left.downloaded) continue;
      if (buffer != nullptr) buffer->forget_on_devices(transfers.written);
      repeatable = repeatable && !(transfers.is_in_out && chunk.plan.is_unprotected);
      continue;
    }
    const ir::interval_set& only_there = chunk.only_there[alias];
    buffer->forget_in(*link_, left.ran ? at.missing | (transfers.written - only_there) : at.missing);
    if (!left.ran || !transfers.is_in_out || only_there.empty()) continue;
    if (left.restored) {
      buffer->device_wrote(*link_, only_there);
    } else {
      buffer->lose(only_there, fmt::format("{} failed while it changed the only copy: {}", device.id(), reason));
    }
  }
  return repeatable;
}

}  // namespace yoke::runtime

#include "ranks/holdings.hpp"

#include <algorithm>
#include <yoke/error.hpp>

namespace yoke::runtime::ranks {
namespace {

void add_transfers(std::vector<detail::transfer>& to, int rank, const ir::interval_set& part) {
  for (const ir::interval& run : part)
    to.push_back({rank, {ir::in_host(run.first), static_cast<std::size_t>(run.size())}});
}

}  // namespace

void shipment::send(int to, buffer_state* buffer, const ir::interval_set& part) {
  add_transfers(sends_, to, part);
  if (buffer != nullptr && !part.empty()) leaving_.emplace_back(buffer, part);
}

void shipment::receive(int from, buffer_state* buffer, const ir::interval_set& part) {
  add_transfers(receives_, from, part);
  bytes_received += part.total();
  if (buffer != nullptr && !part.empty()) arriving_.emplace_back(buffer, part);
}

std::exception_ptr shipment::deliver(const detail::rank_link& link) {
  std::exception_ptr loss;
  for (const auto& [buffer, part] : leaving_) {
    try {
      fetch_count uncounted;
      if (buffer->needs_care()) buffer->bring_home(part, uncounted);
    } catch (const data_lost_error& failure) {
      loss = std::make_exception_ptr(data_lost_error(std::string("another rank ") + failure.what()));
    }
  }
  if (!sends_.empty() || !receives_.empty()) link.exchange(sends_, receives_);
  for (const auto& [buffer, part] : arriving_) {
    if (buffer->needs_care()) buffer->host_wrote(part);
  }
  return loss;
}

bool spread_buffer::all_hold(const ir::interval_set& part) const {
  return std::ranges::all_of(held, [&](const ir::interval_set& own) { return (part - own).empty(); });
}

// The lowest rank that holds a byte sends it.
void spread_buffer::supply(const by_rank& needed, int own_rank, shipment& into) {
  const auto own = static_cast<std::size_t>(own_rank);
  ir::interval_set missing = needed[own] - held[own];
  for (std::size_t from = 0; from < held.size() && !missing.empty(); ++from) {
    into.receive(static_cast<int>(from), buffer.get(), missing & held[from]);
    missing -= held[from];
  }
  ir::interval_set to_give = held[own];
  for (std::size_t lower = 0; lower < own; ++lower) to_give -= held[lower];
  for (std::size_t to = 0; to < held.size(); ++to) {
    if (to != own && needed[to].overlaps(to_give))
      into.send(static_cast<int>(to), buffer.get(), (needed[to] - held[to]) & to_give);
    held[to] |= needed[to];
  }
}

void spread_buffer::record_writes(const by_rank& written) {
  ir::interval_set by_any;
  for (const ir::interval_set& part : written) by_any |= part;
  for (std::size_t rank = 0; rank < held.size(); ++rank) (held[rank] -= by_any) |= written[rank];
}

void spread_buffer::record_common(const ir::interval_set& part) {
  for (ir::interval_set& own : held) own |= part;
}

}  // namespace yoke::runtime::ranks

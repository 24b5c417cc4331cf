#include "launch_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <yoke/error.hpp>

namespace yoke::runtime {
namespace {

thread_local bool inside_progress = false;

}  // namespace

std::int64_t launch::for_user(std::int64_t positions) const {
  return users_items == 0 ? positions : static_cast<std::int64_t>(ir::wide{positions} * users_items / range.items());
}

ir::interval_set launch::for_user(const ir::interval_set& positions) const {
  ir::interval_set items;
  for (const ir::interval& part : positions) items.add({for_user(part.first), for_user(part.last)});
  return items;
}

void launch::count_shares_in_users_items() {
  std::int64_t before = 0;
  for (share& part : outcome.shares) {
    const std::int64_t after = before + part.items;
    part.items = for_user(after) - for_user(before);
    part.first = for_user(part.first);
    before = after;
  }
  for (device_failure& failure : outcome.failures) failure.items_undone = for_user(failure.items_undone);
}

void launch::mark_done(ir::interval positions) {
  done.add(positions);
  if (remote != nullptr) remote->items_done += positions.size();
}

void launch::report_progress(std::int64_t items_done) {
  if (!given->progress || std::exchange(items_reported, items_done) == items_done) return;
  struct scope {
    scope() { inside_progress = true; }
    ~scope() { inside_progress = false; }
  } const inside;
  given->progress(for_user(items_done), for_user(range.items()));
}

void launch::add_share(const share& part) {
  // "host" comes first, and a longer number is a larger one.
  const auto earlier = [](const share& a, const share& b) {
    return a.device.size() != b.device.size() ? a.device.size() < b.device.size() : a.device < b.device;
  };
  const auto at = std::lower_bound(outcome.shares.begin(), outcome.shares.end(), part, earlier);
  if (at == outcome.shares.end() || at->device != part.device) {
    outcome.shares.insert(at, part);
    return;
  }
  at->first = std::min(at->first, part.first);
  at->items += part.items;
  at->seconds += part.seconds;
  at->predicted_seconds += part.predicted_seconds;
  at->bytes_to_device += part.bytes_to_device;
  at->bytes_from_device += part.bytes_from_device;
  at->chunks += part.chunks;
}

void launch::leave_out(const std::string& device, std::string reason) {
  const auto same = [&](const omission& known) { return known.device == device; };
  if (std::none_of(outcome.left_out.begin(), outcome.left_out.end(), same))
    outcome.left_out.push_back({device, std::move(reason)});
}

void launch::throw_cancelled() const {
  if (source.has_own_items) throw cancelled_error(source.prefix() + " was cancelled.\nIt has no result.", {});
  std::vector<std::pair<std::int64_t, std::int64_t>> finished;
  for (const ir::interval& part : for_user(done)) finished.emplace_back(part.first, part.last);
  throw cancelled_error(fmt::format("{} was cancelled after {} of {} items.\nThose at positions {} did not run.",
                                    source.prefix(), for_user(done.total()), for_user(range.items()),
                                    describe(for_user(ir::interval_set({0, range.items()}) - done))),
                        std::move(finished));
}

bool is_inside_progress() { return inside_progress; }

void refuse_inside_progress(const std::string& what) {
  if (!inside_progress) return;
  throw usage_error(what + " inside a launch's progress function.\nDo that after the launch, or on another thread.");
}

std::string describe(const ir::interval_set& positions) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> parts;
  for (const ir::interval& part : positions) {
    if (parts.size() == most_named) break;
    parts.push_back(fmt::format("{} to {}", part.first, part.last - 1));
  }
  if (positions.pieces() > most_named)
    parts.push_back(fmt::format("{} more runs up to {}", positions.pieces() - most_named, positions.hull().last - 1));
  return fmt::format("{}", fmt::join(parts, " and "));
}

}  // namespace yoke::runtime

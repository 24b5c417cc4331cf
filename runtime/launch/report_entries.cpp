#include "launch/report_entries.hpp"

#include <algorithm>

#include "registry.hpp"

namespace yoke::runtime {
namespace {

std::size_t number_of(const std::string& id) {
  if (id == "host") return 0;
  const auto& all = devices::discover().accelerators;
  return (*std::ranges::find_if(all, [&](const auto& device) { return device->id() == id; }))->number();
}

}  // namespace

void add_share(report& outcome, const share& part) {
  const auto at = std::ranges::lower_bound(
      outcome.shares, part.device, [](const auto& a, const auto& b) { return number_of(a) < number_of(b); },
      &share::device);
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

void add_report(report& all, const report& more) {
  constexpr std::size_t most_entries = 64;
  for (const share& part : more.shares) {
    const auto own = [&] { return std::ranges::find(all.shares, part.device, &share::device); };
    const bool has_gaps = part.predicted_seconds == 0 || (own() != all.shares.end() && own()->predicted_seconds == 0);
    add_share(all, part);
    // A prediction for only some of the items would mislead.
    if (has_gaps) own()->predicted_seconds = 0;
  }
  for (const omission& left : more.left_out) leave_out(all, left.device, left.reason);
  for (const std::string& note : more.notes) {
    if (all.notes.size() < most_entries && std::ranges::count(all.notes, note) == 0) all.notes.push_back(note);
  }
  for (const device_failure& failure : more.failures) {
    if (all.failures.size() < most_entries) all.failures.push_back(failure);
  }
  all.compilations += more.compilations;
  all.cache_hits += more.cache_hits;
  all.bytes_from_others += more.bytes_from_others;
  all.kernel = more.kernel;
  all.ranks = more.ranks;
  all.batch.launches += more.batch.launches;
  all.batch.fused += more.batch.fused;
  all.batch.tiled += more.batch.tiled;
  all.batch.queued += more.batch.queued;
}

void leave_out(report& outcome, std::string_view device, std::string_view reason) {
  if (std::ranges::count(outcome.left_out, device, &omission::device) == 0)
    outcome.left_out.push_back({std::string(device), std::string(reason)});
}

void leave_out_accelerators(report& outcome, std::string_view reason) {
  for (const devices::backend& each : devices::backends()) leave_out(outcome, each.name, reason);
}

void count_fetches(report& outcome, const fetch_count& fetched) {
  for (std::size_t number = 1; number < fetched.size(); ++number) {
    const auto own =
        std::ranges::find(outcome.shares, devices::discover().accelerators[number - 1]->id(), &share::device);
    std::int64_t& bytes = own != outcome.shares.end() ? own->bytes_from_device : outcome.bytes_from_others;
    bytes += fetched[number];
  }
}

void count_in_users_items(report& outcome, const launch_request& call) {
  std::int64_t before = 0;
  for (share& part : outcome.shares) {
    const std::int64_t after = before + part.items;
    part.items = call.for_user(after) - call.for_user(before);
    part.first = call.for_user(part.first);
    before = after;
  }
  for (device_failure& failure : outcome.failures) failure.items_undone = call.for_user(failure.items_undone);
}

}  // namespace yoke::runtime

// What the scheduler is told of a buffer: where its bytes are, and how long they are likely to stay.

#include <algorithm>

#include "data/buffer_state.hpp"

namespace yoke::runtime {
namespace {

std::vector<scheduler::portion> portions_of(const ir::interval_set& held, ir::interval used) {
  std::vector<scheduler::portion> portions;
  const auto fraction = [&](std::int64_t at) {
    return static_cast<double>(at - used.first) / static_cast<double>(used.size());
  };
  for (const ir::interval& part : held& used) portions.push_back({fraction(part.first), fraction(part.last)});
  return portions;
}

}  // namespace

devices::accelerator* buffer_state::holder_of(ir::interval part) {
  const std::lock_guard lock(mutex_);
  if (on_host_.overlaps(part)) return nullptr;
  const auto holder = std::ranges::find_if(replicas_, [&](const replica& copy) { return copy.valid.contains(part); });
  return holder == replicas_.end() ? nullptr : holder->device;
}

std::vector<buffer_state::holding> buffer_state::holdings_of(ir::interval part) {
  const std::lock_guard lock(mutex_);
  std::vector<holding> holdings;
  for (const replica& copy : replicas_) {
    ir::interval_set held = copy.valid & part;
    if (!on_host_.contains(held)) holdings.push_back({copy.device, std::move(held)});
  }
  return holdings;
}

void buffer_state::count_launch() {
  for (std::atomic<double>* launches : {&launches_since_write_, &launches_since_access_})
    launches->store(launches->load(relaxed) + 1, relaxed);
}

// What has lasted for n launches is expected to last for as many more.
void buffer_state::describe(ir::interval used, scheduler::data_use& into) {
  const std::lock_guard lock(mutex_);
  into.uploads_last = std::max(1.0, launches_since_write_.load(relaxed));
  into.results_stay = std::max(1.0, launches_since_access_.load(relaxed));
  into.on_host = portions_of(on_host_, used);
  for (const replica& copy : replicas_) {
    const std::size_t key = copy.device->number();
    if (key < into.held.size() && into.held[key]) into.held[key] = portions_of(copy.valid, used);
    into.fetch_byte_seconds = std::max(into.fetch_byte_seconds, copy.device->figures().byte_seconds);
    into.fetch_seconds = std::max(into.fetch_seconds, copy.device->figures().command_seconds);
  }
}

scheduler::past_buffer buffer_state::describe(std::span<const scheduler::device_model> places) {
  const std::lock_guard lock(mutex_);
  scheduler::past_buffer facts{.uploads_last = std::max(1.0, launches_since_write_.load(relaxed)),
                               .results_stay = std::max(1.0, launches_since_access_.load(relaxed))};
  for (const scheduler::device_model& place : places) {
    std::int64_t held = place.byte_seconds == 0 ? on_host_.total() : 0;
    for (const replica& copy : replicas_) {
      if (place.byte_seconds > 0 && copy.device->number() == place.key) held = copy.valid.total();
    }
    facts.missing.push_back(1 - static_cast<double>(held) / static_cast<double>(bytes.size()));
  }
  return facts;
}

std::vector<double> buffer_state::last_split() {
  const std::lock_guard lock(mutex_);
  return last_split_;
}

void buffer_state::remember_split(std::vector<double> fractions) {
  const std::lock_guard lock(mutex_);
  last_split_ = std::move(fractions);
}

}  // namespace yoke::runtime

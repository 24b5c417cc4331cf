#include "accelerator/copier.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace yoke::devices {
namespace {

using ir::strided_set;

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Some drivers count pinned memory against the device's, of which the budget leaves them an eighth.
std::size_t ring_bytes(const device_info& info, std::size_t wanted) {
  constexpr std::size_t least = 4096;
  return std::bit_floor(std::max(least, std::min({wanted, info.memory_bytes / 64, info.largest_allocation})));
}

/// Long enough that a command's own cost is small, and short enough that several are always on their way.
std::size_t slice_bytes(const staging_ring& ring) { return ring.most_bytes / 8; }

std::uint64_t offset_in(array_place place, const strided_set& part) {
  return static_cast<std::uint64_t>(part.first - place.origin);
}

}  // namespace

// The ring of downloads holds the results of three chunks in flight.
copier::copier(driver& context, const device_description& device, const waiter& wait)
    : driver_(context),
      wait_(wait),
      is_staged_(!device.traits.has_host_memory),
      uploads_(context, ring_bytes(device.info, 32 * mebibyte)),
      downloads_(context, ring_bytes(device.info, 128 * mebibyte)),
      fetches_(context, ring_bytes(device.info, 32 * mebibyte)) {}

void copier::await(sent_upload& upload, const wait_hint& hint) const {
  if (upload.status.state == fence_state::pending) upload.status = wait_(upload.end, hint);
  upload.source = nullptr;
  if (upload.status.failure) throw driver_error(*upload.status.failure);
}

void copier::await_oldest_upload(bool is_alone) {
  await(*unfinished_.front(), {.is_alone = is_alone});
  unfinished_.pop_front();
}

void copier::await_uploads(bool is_alone) {
  while (!unfinished_.empty()) await_oldest_upload(is_alone);
}

void copier::upload(const strided_set& set, host_image from, array_place to, bool is_alone, sent_uploads& sent) {
  while (!unfinished_.empty() && unfinished_.front()->status.state == fence_state::done) unfinished_.pop_front();
  const auto send = [&](const strided_set& part, host_image source) {
    const auto command = std::make_shared<sent_upload>();
    if (is_staged_) {
      while (!(command->source = uploads_.take(bytes_in(part)))) await_oldest_upload(is_alone);
      const host_image staged{command->source.get(), true};
      copy_runs(part, std::exchange(source, staged), staged);
    }
    command->end = driver_.upload(stream::uploads, source.data, *to.memory, offset_in(to, part),
                                  shape_of(part, source.is_packed), nullptr);
    unfinished_.push_back(command);
    sent.push_back(command);
  };
  for_each_part(set, from, is_staged_ ? slice_bytes(uploads_) : unlimited, send);
}

void copier::download(stream on, const strided_set& set, array_place from, host_image to, const fence* after,
                      std::vector<fence>& sent) const {
  for_each_part(set, to, unlimited, [&](const strided_set& part, host_image target) {
    sent.push_back(driver_.download(on, *from.memory, offset_in(from, part), target.data,
                                    shape_of(part, target.is_packed), after));
  });
}

void copier::fetch(std::span<const strided_set> sets, array_place from, std::span<const host_image> to) {
  struct arriving_part {
    strided_set part;
    host_image target;
    staging_lease staged{};
    fence end{};
  };
  const std::lock_guard lock(fetching_);
  std::deque<arriving_part> arriving;
  const auto receive_oldest = [&] {
    const auto& [part, target, staged, end] = arriving.front();
    wait_.require(end);
    if (staged) copy_runs(part, {staged.get(), true}, target);
    arriving.pop_front();
  };
  const auto ask_for = [&](const strided_set& part, host_image target) {
    staging_lease staged;
    while (is_staged_ && !(staged = fetches_.take(bytes_in(part)))) receive_oldest();
    const host_image landing = staged ? host_image{staged.get(), true} : target;
    arriving_part& asked = arriving.emplace_back(arriving_part{part, target, staged});
    asked.end = driver_.download(stream::fetches, *from.memory, offset_in(from, part), landing.data,
                                 shape_of(part, landing.is_packed), nullptr);
  };
  try {
    for (std::size_t k = 0; k < sets.size(); ++k)
      for_each_part(sets[k], to[k], is_staged_ ? slice_bytes(fetches_) : unlimited, ask_for);
    while (!arriving.empty()) receive_oldest();
  } catch (...) {
    driver_.drain(stream::fetches);
    throw;
  }
}

}  // namespace yoke::devices

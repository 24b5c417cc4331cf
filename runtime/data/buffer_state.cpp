#include "data/buffer_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <yoke/error.hpp>

#include "launch/launch.hpp"
#include "launch/timeline.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using ir::interval_set;

std::uint64_t next_use() {
  static std::atomic<std::uint64_t> uses;
  return ++uses;
}

void count_fetch(fetch_count& fetched, const devices::accelerator& from, const interval_set& parts) {
  fetched.resize(std::max(fetched.size(), from.number() + 1));
  fetched[from.number()] += parts.total();
}

}  // namespace

std::string buffer_state::name_of(const interval_set& part) const {
  const auto size = static_cast<std::int64_t>(element_size);
  interval_set elements;
  for (const auto& [first, last] : part)
    elements.add({(first - bytes.first) / size, (last - bytes.first - 1) / size + 1});
  return fmt::format("elements {} of the buffer from {}:{}", runtime::describe(elements), where_.file, where_.line);
}

buffer_state::replica* buffer_state::replica_in(const devices::connection& link) {
  const auto found = std::ranges::find(replicas_, &link, [](const replica& copy) { return copy.memory->owner.get(); });
  return found == replicas_.end() ? nullptr : &*found;
}

// A failure loses nothing yet: the device may answer the next time.
void buffer_state::fetch(replica& from, const interval_set& wanted, fetch_count& fetched) {
  constexpr int attempts = 2;
  const interval_set parts = (wanted - on_host_) & from.valid;
  for (int attempt = 0; attempt < attempts && !parts.empty(); ++attempt) {
    const support::clock::time_point began = support::clock::now();
    try {
      from.memory->owner->fetch(from.memory->memory, bytes.first, parts);
    } catch (const device_error& failure) {
      why_lost_ = fmt::format("{} has the only copy, and {}", from.device->id(), failure.what());
      continue;
    }
    if (timeline_is_open())
      add_to_timeline("fetch from " + from.device->id(), "", began, support::clock::now(), {{"bytes", parts.total()}});
    on_host_ |= parts;
    count_fetch(fetched, *from.device, parts);
    bytes_away_ = bytes.size() - on_host_.total();
    return;
  }
}

void buffer_state::require_on_host(const interval_set& needed, fetch_count& fetched) {
  if (on_host_.contains(needed)) return;
  for (replica& copy : replicas_) fetch(copy, needed, fetched);
  const interval_set lost = needed - on_host_;
  if (lost.empty()) return;
  throw data_lost_error(
      fmt::format("needs {}, which are lost: {}.\nWrite those elements anew, with write() or a kernel. YOKE_DEVICES "
                  "leaves a faulty device out.",
                  name_of(lost), why_lost_));
}

interval_set buffer_state::gather_for(replica& copy, interval_set lacking, fetch_count& fetched) {
  for (const replica& other : replicas_) {
    const interval_set parts = (lacking - on_host_) & other.valid;
    if (parts.empty() || !copy.memory->owner->copy_from(*other.memory, copy.memory->memory, bytes.first, parts))
      continue;
    count_fetch(fetched, *other.device, parts);
    copy.valid |= parts;
    lacking -= parts;
  }
  require_on_host(lacking, fetched);
  return lacking;
}

void buffer_state::wrote(const replica* writer, const interval_set& part) {
  const auto update = [&](interval_set& valid, bool is_writer) {
    if (is_writer) {
      valid |= part;
    } else {
      valid -= part;
    }
  };
  update(on_host_, writer == nullptr);
  for (replica& copy : replicas_) update(copy.valid, &copy == writer);
  update_flags();
}

bool buffer_state::is_scattered() const {
  constexpr std::size_t most_pieces = 1024;
  return on_host_.pieces() > most_pieces ||
         std::ranges::any_of(replicas_, [](const replica& copy) { return copy.valid.pieces() > most_pieces; });
}

// Scattered accesses must not grow the records without end.
void buffer_state::tidy() {
  if (!is_scattered()) return;
  fetch_count uncounted;
  for (replica& copy : replicas_) {
    fetch(copy, bytes, uncounted);
    copy.valid -= on_host_;
  }
  update_flags();
}

void buffer_state::bring_home(const interval_set& needed, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  require_on_host(needed, fetched);
}

void buffer_state::host_wrote(const interval_set& part) {
  const std::lock_guard lock(mutex_);
  wrote(nullptr, part);
}

void buffer_state::try_to_bring_home(const interval_set& part, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  for (replica& copy : replicas_) fetch(copy, part, fetched);
}

void buffer_state::forget_on_devices(const interval_set& part) {
  const std::lock_guard lock(mutex_);
  wrote(nullptr, part & on_host_);
}

void buffer_state::note_access(ir::interval part, bool writes) {
  const std::lock_guard lock(mutex_);
  const double untouched = 1 - static_cast<double>(part.size()) / static_cast<double>(bytes.size());
  launches_since_access_.store(launches_since_access_.load(relaxed) * untouched, relaxed);
  if (writes) launches_since_write_.store(launches_since_write_.load(relaxed) * untouched, relaxed);
  if (!needs_care_) return;
  tidy();
  if (writes || (interval_set(part) - on_host_).empty()) return;
  // Reads of one element after another must not each wait for a device.
  constexpr std::int64_t ahead = 16384;
  fetch_count uncounted;
  for (replica& copy : replicas_) fetch(copy, ir::interval{part.first, part.last + ahead}, uncounted);
}

void buffer_state::write(ir::interval part, const void* from) {
  const std::lock_guard lock(mutex_);
  std::memmove(ir::in_host(part.first), from, static_cast<std::size_t>(part.size()));
  if (needs_care_) wrote(nullptr, part);
}

std::list<buffer_state::loan>::iterator buffer_state::lend(const loan& terms) {
  const std::lock_guard lock(mutex_);
  fetch_count uncounted;
  require_on_host(terms.part, uncounted);
  const auto lent = loans_.insert(loans_.end(), terms);
  wrote(nullptr, terms.writable ? terms.part : ir::interval{});
  return lent;
}

void buffer_state::take_back(std::list<loan>::iterator lent) {
  const std::lock_guard lock(mutex_);
  const ir::interval written = lent->writable ? lent->part : ir::interval{};
  loans_.erase(lent);
  wrote(nullptr, written);
}

std::optional<buffer_state::loan> buffer_state::loan_against(const interval_set& reads, const interval_set& writes,
                                                             bool only_on_devices) {
  const std::lock_guard lock(mutex_);
  tidy();
  for (const loan& lent : loans_) {
    if (only_on_devices && !lent.on_device) continue;
    if (writes.overlaps(lent.part) || (lent.writable && reads.overlaps(lent.part))) return lent;
  }
  return std::nullopt;
}

std::shared_ptr<devices::allocation> buffer_state::use_copy_in(const devices::connection& link) {
  const std::lock_guard lock(mutex_);
  replica* copy = replica_in(link);
  if (copy == nullptr) return nullptr;
  copy->last_use = next_use();
  return copy->memory;
}

void buffer_state::fetch_all_at_exit() {
  support::at_shutdown(support::shutdown_step::fetch_buffers, [] {
    const auto fetch = [] {
      for (const std::shared_ptr<buffer_state>& buffer : all()) buffer->rescue();
    };
    std::async(std::launch::async | std::launch::deferred, fetch).get();
  });
}

std::shared_ptr<devices::allocation> buffer_state::make_copy_in(devices::accelerator& device,
                                                                devices::connection& link) {
  if (auto known = use_copy_in(link)) return known;
  fetch_all_at_exit();
  auto memory = link.allocate(static_cast<std::uint64_t>(bytes.size()));
  const std::lock_guard lock(mutex_);
  replicas_.push_back({.device = &device, .memory = memory, .last_use = next_use()});
  return memory;
}

std::optional<std::uint64_t> buffer_state::last_use_in(const devices::connection& link) {
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_in(link);
  return copy == nullptr ? std::nullopt : std::optional(copy->last_use);
}

bool buffer_state::is_whole_in(const devices::connection& link) {
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_in(link);
  return copy != nullptr && copy->valid.total() == bytes.size() && loans_.empty();
}

std::int64_t buffer_state::bytes_missing_in(const devices::connection& link, const interval_set& needed) {
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_in(link);
  if (copy == nullptr) return needed.total();
  return copy->valid.contains(needed) ? 0 : (needed - copy->valid).total();
}

void buffer_state::reserve(const devices::connection& link, const devices::transfer_plan& chunk, interval_set& missing,
                           interval_set& only_there, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  replica& copy = *replica_in(link);
  // The first case is that of a warm launch, and allocates nothing.
  if (copy.valid.contains(chunk.written) && !on_host_.overlaps(chunk.written)) {
    only_there = chunk.written;
  } else {
    only_there = (chunk.written & copy.valid) - on_host_;
  }
  // What another device holds too can outlive a failure. But only the host's copy is sure not to be replaced meanwhile
  // by a fetch of bytes that are half changed.
  for (replica& other : replicas_) {
    if (!chunk.is_in_out || &other == &copy || !other.valid.overlaps(only_there)) continue;
    fetch(other, only_there, fetched);
    only_there -= on_host_;
  }
  if (copy.valid.contains(chunk.needed)) return;
  missing = gather_for(copy, chunk.needed - copy.valid, fetched);
  copy.valid |= missing;
  update_flags();
}

void buffer_state::device_wrote(const devices::connection& link, const interval_set& part) {
  const std::lock_guard lock(mutex_);
  wrote(replica_in(link), part);
}

void buffer_state::forget_in(const devices::connection& link, const interval_set& part) {
  const std::lock_guard lock(mutex_);
  replica_in(link)->valid -= part;
  update_flags();
}

void buffer_state::lose(const interval_set& part, std::string why) {
  const std::lock_guard lock(mutex_);
  why_lost_ = std::move(why);
  on_host_ -= part;
  for (replica& copy : replicas_) copy.valid -= part;
  update_flags();
}

void buffer_state::evict(const devices::connection& link, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  replica* copy = replica_in(link);
  const auto is_being_written = [&](const loan& lent) { return lent.on_device && lent.writable; };
  if (copy == nullptr || std::ranges::any_of(loans_, is_being_written)) return;
  fetch(*copy, bytes, fetched);
  if (is_pinned(*copy)) return update_flags();
  copy->valid -= on_host_;
  if (copy->valid.empty()) replicas_.erase(replicas_.begin() + (copy - replicas_.data()));
  update_flags();
}

void buffer_state::rescue() {
  const std::lock_guard lock(mutex_);
  fetch_count uncounted;
  for (replica& copy : replicas_) fetch(copy, bytes, uncounted);
}

}  // namespace yoke::runtime

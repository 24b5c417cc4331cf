#include "data/buffer_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <yoke/error.hpp>

#include "launch/launch.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using ir::interval_set;

constexpr auto relaxed = std::memory_order_relaxed;

std::uint64_t next_use() {
  static std::atomic<std::uint64_t> uses;
  return ++uses;
}

std::vector<scheduler::portion> portions_of(const interval_set& held, ir::interval used) {
  std::vector<scheduler::portion> portions;
  const auto fraction = [&](std::int64_t at) {
    return static_cast<double>(at - used.first) / static_cast<double>(used.size());
  };
  for (const ir::interval& part : held& used) portions.push_back({fraction(part.first), fraction(part.last)});
  return portions;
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
    try {
      from.memory->owner->fetch(from.memory->memory, bytes.first, parts);
    } catch (const device_error& failure) {
      why_lost_ = fmt::format("{} has the only copy, and {}", from.device->id(), failure.what());
      continue;
    }
    on_host_ |= parts;
    fetched.resize(std::max(fetched.size(), from.device->number() + 1));
    fetched[from.device->number()] += parts.total();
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

std::optional<buffer_state::loan> buffer_state::loan_against(const interval_set& reads, const interval_set& writes) {
  const std::lock_guard lock(mutex_);
  tidy();
  for (const loan& lent : loans_) {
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

std::shared_ptr<devices::allocation> buffer_state::make_copy_in(devices::accelerator& device,
                                                                devices::connection& link) {
  if (auto known = use_copy_in(link)) return known;
  // The destructors of globals may read buffers when the drivers are gone.
  support::at_shutdown(support::shutdown_step::fetch_buffers, [] {
    for (const std::shared_ptr<buffer_state>& buffer : all()) buffer->rescue();
  });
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
  if (copy.valid.contains(chunk.needed)) return;
  interval_set lacking = chunk.needed - copy.valid;
  require_on_host(lacking, fetched);
  missing = std::move(lacking);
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
  if (copy == nullptr) return;
  fetch(*copy, bytes, fetched);
  copy->valid -= on_host_;
  if (copy->valid.empty()) replicas_.erase(replicas_.begin() + (copy - replicas_.data()));
  update_flags();
}

void buffer_state::rescue() {
  const std::lock_guard lock(mutex_);
  fetch_count uncounted;
  for (replica& copy : replicas_) fetch(copy, bytes, uncounted);
}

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
    interval_set held = copy.valid & part;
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

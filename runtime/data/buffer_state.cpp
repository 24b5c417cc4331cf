#include "data/buffer_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <yoke/error.hpp>

#include "launch_state.hpp"
#include "opencl/device_memory.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

using ir::interval_set;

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

buffer_state::replica* buffer_state::replica_on(const devices::device& device) {
  const auto found = std::ranges::find(replicas_, &device, &replica::device);
  return found == replicas_.end() ? nullptr : &*found;
}

// A failure loses nothing yet: the device may answer the next time.
void buffer_state::fetch(replica& from, const interval_set& wanted, fetch_count& fetched) {
  constexpr int attempts = 2;
  const interval_set parts = (wanted - on_host_) & from.valid;
  for (int attempt = 0; attempt < attempts && !parts.empty(); ++attempt) {
    try {
      from.device->memory()->fetch(*from.memory, bytes.first, parts);
    } catch (const device_error& failure) {
      why_lost_ = fmt::format("{} has the only copy, and {}", from.device->id(), failure.what());
      continue;
    }
    on_host_ |= parts;
    fetched.resize(std::max(fetched.size(), from.device->number() + 1));
    fetched[from.device->number()] += parts.total();
    return;
  }
}

void buffer_state::require_on_host(const interval_set& needed, fetch_count& fetched) {
  if ((needed - on_host_).empty()) return;
  for (replica& copy : replicas_) fetch(copy, needed, fetched);
  const interval_set lost = needed - on_host_;
  if (lost.empty()) return;
  throw data_lost_error(
      fmt::format("needs {}, which are lost: {}.\nWrite those elements anew, with write() or a kernel. YOKE_DEVICES "
                  "leaves a faulty device out.",
                  name_of(lost), why_lost_));
}

void buffer_state::wrote(const replica* writer, const interval_set& part) {
  writer == nullptr ? on_host_ |= part : on_host_ -= part;
  for (replica& copy : replicas_) &copy == writer ? copy.valid |= part : copy.valid -= part;
  update_care();
}

// Scattered accesses must not grow the records without end.
void buffer_state::tidy() {
  constexpr std::size_t most_pieces = 1024;
  const auto scattered = [](const replica& copy) { return copy.valid.pieces() > most_pieces; };
  if (on_host_.pieces() <= most_pieces && std::none_of(replicas_.begin(), replicas_.end(), scattered)) return;
  fetch_count uncounted;
  for (replica& copy : replicas_) {
    fetch(copy, bytes, uncounted);
    copy.valid -= on_host_;
  }
  update_care();
}

bool buffer_state::is_home() {
  const std::lock_guard lock(mutex_);
  return on_host_.total() == bytes.size();
}

void buffer_state::bring_home(const interval_set& needed, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  require_on_host(needed, fetched);
}

void buffer_state::host_wrote(const interval_set& part) {
  const std::lock_guard lock(mutex_);
  wrote(nullptr, part);
}

void buffer_state::host_will_write(const interval_set& part, fetch_count& fetched) {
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
  launches_since_access_ *= untouched;
  if (writes) launches_since_write_ *= untouched;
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

std::shared_ptr<devices::allocation> buffer_state::copy_on(devices::device& device) {
  static std::atomic<std::uint64_t> uses;
  support::at_shutdown(support::shutdown_step::fetch_buffers, [] {
    for (const std::shared_ptr<buffer_state>& buffer : all()) buffer->rescue();
  });
  const std::lock_guard lock(mutex_);
  replica* copy = replica_on(device);
  if (copy == nullptr)
    copy =
        &replicas_.emplace_back(replica{&device, device.memory()->allocate(static_cast<std::uint64_t>(bytes.size()))});
  copy->last_use = ++uses;
  return copy->memory;
}

std::optional<std::uint64_t> buffer_state::last_use_on(const devices::device& device) {
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_on(device);
  return copy == nullptr ? std::nullopt : std::optional(copy->last_use);
}

interval_set buffer_state::reserve(const devices::device& device, const interval_set& needed, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  replica& copy = *replica_on(device);
  interval_set missing = needed - copy.valid;
  require_on_host(missing, fetched);
  copy.valid |= missing;
  update_care();
  return missing;
}

interval_set buffer_state::only_on(const devices::device& device, const interval_set& part) {
  const std::lock_guard lock(mutex_);
  const auto* copy = replica_on(device);
  return copy == nullptr ? interval_set() : (part & copy->valid) - on_host_;
}

void buffer_state::device_wrote(const devices::device& device, const interval_set& part) {
  const std::lock_guard lock(mutex_);
  wrote(replica_on(device), part);
}

void buffer_state::forget_on(const devices::device& device, const interval_set& part) {
  const std::lock_guard lock(mutex_);
  replica_on(device)->valid -= part;
  update_care();
}

void buffer_state::lose(const interval_set& part, std::string why) {
  const std::lock_guard lock(mutex_);
  why_lost_ = std::move(why);
  on_host_ -= part;
  for (replica& copy : replicas_) copy.valid -= part;
  update_care();
}

void buffer_state::evict(const devices::device& device, fetch_count& fetched) {
  const std::lock_guard lock(mutex_);
  replica* copy = replica_on(device);
  if (copy == nullptr) return;
  fetch(*copy, bytes, fetched);
  copy->valid -= on_host_;
  if (copy->valid.empty()) replicas_.erase(replicas_.begin() + (copy - replicas_.data()));
  update_care();
}

void buffer_state::rescue() {
  const std::lock_guard lock(mutex_);
  fetch_count uncounted;
  for (replica& copy : replicas_) fetch(copy, bytes, uncounted);
}

// What has lasted for n launches is expected to last for as many more.
void buffer_state::describe(ir::interval used, scheduler::data_use& into) {
  const std::lock_guard lock(mutex_);
  into.uploads_last = ++launches_since_write_;
  into.results_stay = ++launches_since_access_;
  into.on_host = portions_of(on_host_, used);
  for (const replica& copy : replicas_) {
    const std::size_t key = copy.device->number();
    if (key < into.held.size() && into.held[key]) into.held[key] = portions_of(copy.valid, used);
    into.fetch_byte_seconds = std::max(into.fetch_byte_seconds, copy.device->memory()->figures.byte_seconds);
  }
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

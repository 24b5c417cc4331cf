// A buffer's copy on a device in the hands of the program's own code: lent to it, or adopted from it.

#include <fmt/format.h>

#include <algorithm>

#include "accelerator/driver_set_up.hpp"
#include "data/buffer_state.hpp"

namespace yoke::runtime {
namespace {

std::shared_ptr<devices::allocation> make_room_for_copy(buffer_state& buffer, devices::accelerator& device) {
  const std::shared_ptr<devices::connection> link = device.connect();
  try {
    return buffer.make_copy_in(device, *link);
  } catch (const devices::driver_error& failure) {
    if (failure.why != devices::driver_error::cause::out_of_memory) throw;
  }
  fetch_count uncounted;
  for (const std::shared_ptr<buffer_state>& other : buffer_state::all()) {
    if (other->can_leave(*link)) other->evict(*link, uncounted);
  }
  link->memory.release_spares();
  return buffer.make_copy_in(device, *link);
}

}  // namespace

bool buffer_state::is_pinned(const replica& copy) const {
  return copy.is_programs || std::ranges::count(loans_, copy.memory, &loan::on_device) > 0;
}

bool buffer_state::can_leave(const devices::connection& link) {
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_in(link);
  return copy != nullptr && !is_pinned(*copy);
}

bool buffer_state::is_programs_in(const devices::connection& link) {
  if (adopted_on_ == nullptr) return false;
  const std::lock_guard lock(mutex_);
  const replica* copy = replica_in(link);
  return copy != nullptr && copy->is_programs;
}

void buffer_state::adopt(devices::accelerator& device, std::shared_ptr<devices::allocation> memory) {
  fetch_all_at_exit();
  const std::lock_guard lock(mutex_);
  adopted_on_ = &device;
  replicas_.push_back({.device = &device, .memory = std::move(memory), .is_programs = true});
  wrote(&replicas_.back(), bytes);
}

std::list<buffer_state::loan>::iterator buffer_state::lend_on(devices::accelerator& device, loan terms) {
  if (adopted_on_ != &device) terms.on_device = make_room_for_copy(*this, device);
  const std::lock_guard lock(mutex_);
  if (!terms.on_device) terms.on_device = std::ranges::find(replicas_, true, &replica::is_programs)->memory;
  replica& copy = *replica_in(*terms.on_device->owner);
  fetch_count uncounted;
  copy.memory->owner->put(copy.memory->memory, bytes.first, gather_for(copy, bytes - copy.valid, uncounted));
  copy.valid = bytes;
  const auto lent = loans_.insert(loans_.end(), std::move(terms));
  wrote(&copy, lent->writable ? bytes : ir::interval{});
  return lent;
}

// The program may have used other streams than the one that it was given.
void buffer_state::take_back_from_device(std::list<loan>::iterator lent) {
  std::string failure;
  try {
    if (!devices::drivers_are_out_of_reach()) lent->on_device->owner->context->wait_for_program();
  } catch (const device_error& error) {
    failure = error.what();
  }
  const std::lock_guard lock(mutex_);
  const loan ended = std::move(*lent);
  loans_.erase(lent);
  replica& copy = *replica_in(*ended.on_device->owner);
  if (ended.writable) wrote(&copy, bytes);
  if (!failure.empty()) {
    why_lost_ = fmt::format("{} failed while the span from {}:{} had them: {}", copy.device->id(), ended.where.file,
                            ended.where.line, failure);
    copy.valid.clear();
  }
  update_flags();
}

}  // namespace yoke::runtime

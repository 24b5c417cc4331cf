#include "accelerator/connection.hpp"

#include "accelerator/driver_set_up.hpp"

namespace yoke::devices {
namespace {

/// In a list that a leak checker finds.
void keep_for_good(std::shared_ptr<connection> link) {
  struct entry {
    std::shared_ptr<connection> kept;
    entry* next;
  };
  static constinit std::atomic<entry*> first = nullptr;
  auto* const added = new entry{std::move(link), nullptr};
  added->next = first.exchange(added);
}

}  // namespace

ir::interval wrapping_of(ir::interval addresses) {
  constexpr std::int64_t page = 4096;
  constexpr std::int64_t cache_line = 64;
  return {addresses.first / page * page, (addresses.last + cache_line - 1) / cache_line * cache_line};
}

connection::connection(const device_description& of)
    : device(of),
      context(of.connect()),
      wait(*context, of.traits, of.info.shares_host_cores),
      memory(*context, of.info),
      copies(*context, of, wait) {}

std::shared_ptr<allocation> connection::allocate(std::uint64_t bytes) {
  return {new allocation{memory.take(bytes), shared_from_this()}, [](allocation* own) {
            if (drivers_are_inherited()) return;
            own->owner->memory.give_back(std::move(own->memory));
            // At exit the driver may be gone, so a connection that was replaced is not destroyed either.
            if (support::process_is_exiting()) keep_for_good(std::move(own->owner));
            delete own;
          }};
}

std::shared_ptr<allocation> connection::wrap(ir::interval wrapping, bool is_written) {
  const std::span bytes(ir::in_host(wrapping.first), static_cast<std::size_t>(wrapping.size()));
  return std::make_shared<allocation>(allocation{context->wrap(bytes, is_written), shared_from_this()});
}

std::shared_ptr<allocation> connection::take_from_program(void* first, std::uint64_t bytes) {
  block taken = context->take_from_program(first, bytes);
  memory.count_programs_memory(static_cast<std::int64_t>(bytes));
  return {new allocation{std::move(taken), shared_from_this()}, [](allocation* own) {
            if (drivers_are_out_of_reach()) return;
            own->owner->memory.count_programs_memory(-static_cast<std::int64_t>(own->memory.size));
            delete own;
          }};
}

bool connection::copy_from(const allocation& source, const block& to, std::int64_t origin,
                           const ir::interval_set& parts) {
  try {
    if (!context->reaches(*source.owner->context)) return false;
    std::vector<fence> sent;
    for (const ir::interval& part : parts) {
      const auto offset = static_cast<std::uint64_t>(part.first - origin);
      sent.push_back(context->copy(stream::fetches, source.memory, offset, to, offset,
                                   static_cast<std::uint64_t>(part.size()), nullptr));
    }
    for (const fence& end : sent) wait.require(end);
    return true;
  } catch (const driver_error&) {
    context->drain(stream::fetches);
    return false;
  }
}

void connection::fetch(const block& from, std::int64_t origin, const ir::interval_set& parts) {
  if (drivers_are_inherited())
    throw device_error("this process was forked from the one that has the device. Read the buffer before the fork");
  if (support::process_is_exiting()) throw device_error("the process is exiting, and the driver may be gone");
  ir::region sets;
  std::vector<host_image> targets;
  for (const ir::interval& part : parts)
    targets.push_back(host_image::in_place(sets.emplace_back(ir::strided_set{part.first, part.size()})));
  copies.fetch(sets, {&from, origin}, targets);
}

void connection::put(const block& to, std::int64_t origin, const ir::interval_set& parts) {
  for (const ir::interval& part : parts) {
    wait.require(context->upload(stream::fetches, ir::in_host(part.first), to,
                                 static_cast<std::uint64_t>(part.first - origin),
                                 {static_cast<std::size_t>(part.size())}, nullptr));
  }
}

kernel_module& connection::load(const ir::function& kernel, const listing_sink& listings) {
  const driver_set_up guard;
  std::unique_ptr<kernel_module> built = context->build(kernel, listings);
  const std::lock_guard lock(mutex_);
  return *modules_.emplace_back(std::move(built));
}

void connection::unload(const kernel_module& code) {
  const std::lock_guard lock(mutex_);
  modules_.remove_if([&](const auto& loaded) { return loaded.get() == &code; });
}

void connection::drain() {
  for (const stream each : {stream::uploads, stream::kernels, stream::downloads}) context->drain(each);
  copies.forget_uploads();
}

}  // namespace yoke::devices

// The access of the program's own device code to a buffer.

#include <fmt/format.h>

#include <yoke/detail/storage.hpp>

#include "accelerator/driver_set_up.hpp"
#include "api/program_access.hpp"
#include "execution/device_state.hpp"
#include "registry.hpp"

namespace yoke::runtime {
namespace {

std::string prefix_of(detail::site where) { return fmt::format("{}:{}:", where.file, where.line); }

devices::accelerator& sharing_device(std::string_view id, detail::site where) {
  if (devices::drivers_are_out_of_reach()) {
    throw device_error(
        fmt::format("{} {} is out of reach, since this process was forked or is exiting.\nUse the buffer on the host.",
                    prefix_of(where), id));
  }
  std::string others;
  for (const auto& device : devices::discover().accelerators) {
    if (!device->traits().shares_with_program) continue;
    if (device->id() == id) return *device;
    others += (others.empty() ? "" : ", ") + device->id();
  }
  throw usage_error(
      fmt::format("{} \"{}\" is not a device whose memory the program can share.\n{}.", prefix_of(where), id,
                  others.empty() ? "This machine has none: `yoke devices` tells why" : "Use one of these: " + others));
}

/// Calls `work`, and gives its errors the user's line.
template <class Work>
auto naming_line(devices::accelerator& device, detail::site where, const Work& work) {
  try {
    return work();
  } catch (const data_lost_error& loss) {
    throw data_lost_error(fmt::format("{} {} {}", prefix_of(where), device.id(), loss.what()));
  } catch (const device_error& failure) {
    throw device_error(fmt::format("{} {} cannot have the buffer: {}.\nUse another device, or the host.",
                                   prefix_of(where), device.id(), failure.what()));
  }
}

}  // namespace

void write_back(buffer_state& buffer) {
  if (devices::drivers_are_out_of_reach()) return;
  devices::accelerator& device = *buffer.adopted_on();
  try {
    buffer.take_back(buffer.lend_on(device, {buffer.bytes, false, {}}));
  } catch (const error& failure) {
    fmt::print(stderr, "yoke: {} were not written back to the program's memory on {}: {}\n",
               buffer.name_of(buffer.bytes), device.id(), failure.what());
  }
}

}  // namespace yoke::runtime

namespace yoke::detail {

device_loan storage::lend_on(std::string_view id, bool writable, site where) const {
  devices::accelerator& device = runtime::sharing_device(id, where);
  if (count_ == 0) return {};
  runtime::refuse_inside_progress(runtime::prefix_of(where) + " a span on a device is taken");
  runtime::await_access(*state_, state_->bytes, true, writable, false, where);
  const runtime::device_turn turn(runtime::state_of(device).turn);
  const auto lent =
      runtime::naming_line(device, where, [&] { return state_->lend_on(device, {state_->bytes, writable, where}); });
  const devices::programs_view view = lent->on_device->owner->context->show_to_program(lent->on_device->memory);
  return {{view.first, [state = state_, lent](void* /*elements*/) { state->take_back_from_device(lent); }},
          view.stream};
}

void storage::adopt(std::string_view id, void* first, std::size_t alignment, site where) {
  devices::accelerator& device = runtime::sharing_device(id, where);
  if (count_ == 0) return;
  try {
    if (reinterpret_cast<std::uintptr_t>(first) % alignment != 0) throw usage_error("it is not aligned for its type");
    runtime::naming_line(device, where, [&] {
      const std::shared_ptr<devices::connection> link = device.connect();
      auto memory = link->take_from_program(first, static_cast<std::uint64_t>(state_->bytes.size()));
      link->context->wait_for_program();
      state_->adopt(device, std::move(memory));
    });
  } catch (const usage_error& refusal) {
    throw usage_error(
        fmt::format("{} cannot wrap {} on {}: {}.\nGive memory that was allocated on that device, or copy the values "
                    "into a buffer.",
                    runtime::prefix_of(where), first, id, refusal.what()));
  }
}

}  // namespace yoke::detail

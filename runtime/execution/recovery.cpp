#include "execution/recovery.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace yoke::runtime {

void undo_chunk(const placer& data, placed_chunk& chunk, devices::chunk_run* run, setback& so_far) {
  so_far.begun.add(chunk.plan.items);
  const devices::aftermath left = run != nullptr ? run->abandon() : devices::aftermath{};
  if (!data.roll_back(chunk, left, so_far.reason)) so_far.in_doubt.add(chunk.plan.items);
}

void recover(placer& data, devices::connection& link, const device_error& failure, setback& so_far,
             fetch_count& fetched) {
  data.close();
  const auto* of_driver = dynamic_cast<const devices::driver_error*>(&failure);
  so_far.is_shortage = of_driver != nullptr && of_driver->why == devices::driver_error::cause::out_of_memory &&
                       link.memory.shrink_budget();
  if (so_far.is_shortage) return;
  for (const std::shared_ptr<buffer_state>& buffer : buffer_state::all()) buffer->evict(link, fetched);
  link.memory.release_spares();
  if (!devices::answers(link)) data.device.disconnect();
}

void record_setback(launch& call, const devices::accelerator& device, const setback& met) {
  call.begun |= met.begun;
  if (!met.is_shortage) return call.outcome.failures.push_back({device.id(), met.reason, met.begun.total()});
  std::string note = device.id() + " ran out of memory, so Yoke uses less of it for a while";
  if (std::ranges::count(call.outcome.notes, note) == 0) call.outcome.notes.push_back(std::move(note));
}

void refuse_doubt(const launch& call, const devices::accelerator& device, const setback& met) {
  if (met.in_doubt.empty()) return;
  throw device_error(
      fmt::format("{} failed on {}: {}. It ran in place, so what the items at positions {} write is in doubt.\nRestore "
                  "that data, and launch without in_place or leave the device out with YOKE_DEVICES.",
                  call.source.prefix(), device.id(), met.reason, describe(call.for_user(met.in_doubt))));
}

}  // namespace yoke::runtime

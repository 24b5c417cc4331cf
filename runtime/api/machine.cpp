#include <yoke/machine.hpp>

#include "accelerator/driver_set_up.hpp"
#include "host/host_device.hpp"
#include "host/threads.hpp"
#include "launch/device_choice.hpp"
#include "programs/device_rating.hpp"

namespace yoke {
namespace {

std::string describe_faults(const devices::probe_result& probed) {
  if (probed.why_unsound.empty()) return probed.why_inexact();
  const std::string unsound = probed.why_unsound + ", so it is used only when named by its id";
  return probed.inexact.none() || !probed.failure.empty() ? unsound : unsound + "; " + probed.why_inexact();
}

}  // namespace

platform discover_platform() {
  platform machine{{devices::host().info()}, devices::discover().notes};
  for (const auto& device : devices::discover().accelerators) {
    device_info& info = machine.devices.emplace_back(device->info());
    if (devices::drivers_are_inherited()) info.why_unusable = devices::why_inherited;
    if (info.why_unusable.empty()) info.why_unusable = device->why_cramped();
    if (info.why_unusable.empty() && device->exactness().is_unavailable)
      info.why_unusable = device->exactness().failure;
    if (info.why_unusable.empty()) info.why_inexact = describe_faults(device->exactness());
  }
  return machine;
}

unsigned host_threads() { return devices::host_thread_count(); }

int this_rank() { return runtime::own_rank_position().rank; }
int rank_count() { return runtime::own_rank_position().ranks; }

double predict_performance(const processing_element& element, const characteristics& /*kernel*/) {
  return element.clock_mhz;
}

double predict_performance(const compute_unit& unit, const characteristics& kernel) {
  return runtime::clock_rating(unit, kernel);
}

double predict_performance(const device_info& device, const characteristics& kernel) {
  return runtime::clock_rating(device, kernel);
}

double predict_performance(const platform& machine, const characteristics& kernel) {
  double total = 0;
  for (const device_info& device : machine.devices) total += predict_performance(device, kernel);
  return total;
}

}  // namespace yoke

#include "registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "accelerator/driver_set_up.hpp"
#include "accelerator/probe_process.hpp"
#include "cuda/discovery.hpp"
#include "environment.hpp"
#include "opencl/discovery.hpp"

// What is made with `new` here is never destroyed: drivers may be gone by the time that this library's destructors run.

namespace yoke::devices {
namespace {

constinit std::atomic<bool> discovered = false;

std::vector<backend>& registered() {
  static auto* const all = new std::vector<backend>{cuda_backend(), opencl_backend()};
  return *all;
}

/// One driver never lists a device twice, although the parts of a partitioned card share its address.
bool is_same_card(const accelerator& known, const backend& of, const device_info& info) {
  const device_info& other = known.info();
  if (known.backend_name() == of.name && other.driver == info.driver) return false;
  return (!info.uuid.empty() && info.uuid == other.uuid) ||
         (!info.pci_address.empty() && info.pci_address == other.pci_address);
}

void add_devices(discovered_devices& all, const backend& from, std::size_t& cards) {
  found_devices found = from.discover();
  all.notes.insert(all.notes.end(), found.notes.begin(), found.notes.end());
  for (std::size_t k = 0; k < found.devices.size(); ++k) {
    device_description& each = found.devices[k];
    each.info.id = fmt::format("{}:{}", from.name, k);
    const auto twin = std::ranges::find_if(all.accelerators,
                                           [&](const auto& known) { return is_same_card(*known, from, each.info); });
    const std::size_t card = twin == all.accelerators.end() ? cards++ : (*twin)->card();
    const accelerator::registration entry{all.accelerators.size() + 1, from.name, k, card, from.is_built_in};
    all.accelerators.push_back(std::make_unique<accelerator>(std::move(each), entry));
  }
  found.devices.clear();
  all.by_backend.push_back(std::move(found));
}

}  // namespace

void register_backend(backend added) { registered().push_back(std::move(added)); }

std::span<const backend> backends() { return registered(); }

const discovered_devices& discover() {
  static const discovered_devices* const all = [] {
    auto* found = new discovered_devices;
    {
      const driver_set_up guard;
      note_drivers_environment();
      const support::environment_guard variables;
      for (std::size_t cards = 0; const backend& each : backends()) add_devices(*found, each, cards);
    }
    discovered = true;
    return found;
  }();
  return *all;
}

bool is_discovered() { return discovered; }

}  // namespace yoke::devices

void yoke_answer_probe(int count, char** arguments) {
  using namespace yoke::devices;
  answer_probe({arguments, static_cast<std::size_t>(count)}, [](std::string_view id) -> device* {
    const auto& all = discover().accelerators;
    const auto found = std::ranges::find(all, id, &accelerator::id);
    return found == all.end() ? nullptr : found->get();
  });
}

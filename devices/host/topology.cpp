#include "host/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <yoke/error.hpp>

namespace yoke::devices {
namespace {

std::string attribute(hwloc_obj_t object, const char* name) {
  for (; object != nullptr; object = object->parent) {
    if (const char* value = hwloc_obj_get_info_by_name(object, name)) return value;
  }
  return "unknown";
}

/// Virtual machines hide the clock from hwloc, but not from here.
double clock_in_cpuinfo() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("cpu MHz"))
      return static_cast<double>(std::strtol(line.c_str() + line.find(':') + 1, nullptr, 10));
  }
  return 0;
}

/// A core with no element yet, and its clock.
std::pair<compute_unit, double> describe_core(hwloc_topology_t topology, hwloc_obj_t core, double usual_clock) {
  compute_unit unit;
  double megahertz = usual_clock;
  if (const int kind = hwloc_cpukinds_get_by_cpuset(topology, core->cpuset, 0); kind >= 0) {
    unsigned count = 0;
    hwloc_info_s* infos = nullptr;
    hwloc_cpukinds_get_info(topology, static_cast<unsigned>(kind), nullptr, nullptr, &count, &infos, 0);
    if (hwloc_cpukinds_get_nr(topology, 0) > 1) unit.kind = "kind " + std::to_string(kind);
    for (unsigned k = 0; k < count; ++k) {
      const std::string_view name = infos[k].name;
      if (name == "CoreType") unit.kind = infos[k].value;
      if (name == "FrequencyMaxMHz") megahertz = static_cast<double>(std::strtol(infos[k].value, nullptr, 10));
    }
  }
  unit.numa_node = hwloc_bitmap_first(core->nodeset);
  for (hwloc_obj_t above = core->parent; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) != 0)
      unit.caches.push_back({static_cast<int>(above->attr->cache.depth), above->attr->cache.size});
  }
  return {unit, megahertz};
}

}  // namespace

device_info describe_host(unsigned threads) {
  hwloc_topology_t topology = nullptr;
  const bool made = hwloc_topology_init(&topology) == 0;
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owner(made ? topology : nullptr,
                                                                                 hwloc_topology_destroy);
  if (!made || hwloc_topology_load(topology) != 0) throw device_error("hwloc cannot read this machine's topology.");
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> allowed(hwloc_bitmap_alloc_full(),
                                                                              hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_PROCESS) != 0) hwloc_bitmap_fill(allowed.get());

  hwloc_obj_t first = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
  device_info host{
      .name = attribute(first, "CPUModel"), .vendor = attribute(first, "CPUVendor"), .shares_host_cores = true};
  host.name.erase(host.name.find_last_not_of(' ') + 1);
  host.memory_bytes = host.largest_allocation = hwloc_get_root_obj(topology)->total_memory;

  const double usual_clock = clock_in_cpuinfo();
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  std::vector<std::pair<std::size_t, double>> capacities;
  for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr;) {
    std::size_t usable = 0;
    for (int cpu = hwloc_bitmap_first(core->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(core->cpuset, cpu)) {
      usable += hwloc_bitmap_isset(allowed.get(), static_cast<unsigned>(cpu)) != 0 ? 1 : 0;
    }
    if (usable == 0) continue;
    auto [unit, megahertz] = describe_core(topology, core, usual_clock);
    host.units.push_back(std::move(unit));
    capacities.emplace_back(usable, megahertz);
  }

  // As the operating system does, give each core one thread before any gets a second.
  for (unsigned round = 0, left = threads; round < threads; ++round) {
    for (std::size_t k = 0; k < host.units.size() && left > 0; ++k) {
      if (round >= capacities[k].first) continue;
      host.units[k].elements.push_back({capacities[k].second});
      --left;
    }
  }
  std::erase_if(host.units, [](const compute_unit& unit) { return unit.elements.empty(); });
  return host;
}

}  // namespace yoke::devices

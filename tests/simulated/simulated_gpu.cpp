#include "simulated/simulated_gpu.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "registry.hpp"

namespace yoke::testing {
namespace {

device_info describe(const gpu_model& model) {
  constexpr std::size_t units = 132;
  constexpr std::size_t warp = 32;
  constexpr double megahertz = 1980;
  const compute_unit unit{.elements = std::vector<processing_element>(warp, {megahertz})};
  return {.name = "Simulated H100",
          .type = device_type::gpu,
          .vendor = "Yoke's tests",
          .driver = "in memory",
          .units = std::vector(units, unit),
          .vector_bits = 32,
          .memory_bytes = model.memory_bytes,
          .largest_allocation = model.memory_bytes / 4,
          .local_memory_bytes = std::uint64_t{48} << 10,
          .largest_work_group = 1024,
          .largest_work_group_extents = {1024, 1024, 64},
          .pci_address = model.pci_address,
          .uuid = model.uuid};
}

}  // namespace

void simulated_gpu::report_breach(const std::string& what) const {
  if (on_breach) return on_breach(what);
  fmt::print(stderr, "A breach of the driver's contract: {}.\n", what);
  std::abort();
}

simulated_gpu& add_simulated_gpu(const gpu_model& model, const std::string& backend) {
  auto* const gpu = new simulated_gpu{model};
  const devices::device_description only{describe(model), model.traits, [gpu] { return connect_to(*gpu); }};
  devices::register_backend({backend, backend, [only] { return devices::found_devices{{only}, {}}; }});
  return *gpu;
}

}  // namespace yoke::testing

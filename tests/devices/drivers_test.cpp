// Drivers that are missing, weak or broken.

#include <dlfcn.h>
#include <CL/opencl.hpp>

#include <atomic>

#include "support/support.hpp"

namespace {
std::atomic<bool> launches_fail;
}

/// Stands between Yoke and the ICD loader, to make a device fail.
// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  if (launches_fail) return CL_OUT_OF_RESOURCES;
  const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
  return real(queue, kernel, rank, offset, items, group, waits, wait_list, event);
}

namespace yoke::testing {
namespace {

/// Mesa's driver has no device unless it is told to, and then one with no double precision and a wrong fma.
const char* const no_device = "-u RUSTICL_ENABLE OCL_ICD_VENDORS=rusticl.icd";
const char* const weak_device = "RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=rusticl.icd";

/// Squares 100 numbers, checks them, and returns the report.
template <class T>
report squares(const options& settings) {
  std::vector<T> values = counting<T>(100);
  report done = parallel_for(100, [&](auto i) { view{values}[i] *= view{values}[i]; }, settings);
  EXPECT_EQ(values, tabulate<T>(100, [](auto k) { return k * k; }));
  return done;
}

void expect_the_host_carries_on(const std::string& note) {
  const platform machine = discover_platform();
  EXPECT_EQ(machine.devices.size(), 1);
  EXPECT_THAT(machine.notes, ElementsAre(HasSubstr(note)));
  for (const char* devices : {"auto", "all", "opencl"})
    EXPECT_EQ(shares_of(squares<int>({.devices = devices})), "host=100");
  EXPECT_THAT(reason_for(squares<int>({.devices = "opencl"}), "opencl"), HasSubstr("no OpenCL device"));
  EXPECT_THAT(message_of<usage_error>([] { squares<int>({.devices = "opencl:0"}); }),
              HasSubstr("this machine has: host."));
}

TEST(drivers, with_no_platform_the_host_carries_on) {
  const scratch_folder none;
  if (in_new_process("OCL_ICD_VENDORS=" + quoted(none.path))) expect_the_host_carries_on("no OpenCL platform");
}

TEST(drivers, so_it_does_with_a_platform_that_has_no_device) {
  if (in_new_process(no_device)) expect_the_host_carries_on("has no device");
}

TEST(drivers, a_launch_on_the_host_loads_none) {
  if (!in_new_process("")) return;
  const auto loaded = [] { return dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD) != nullptr; };
  squares<float>({});
  EXPECT_FALSE(loaded());
  squares<float>({.devices = "all"});
  EXPECT_TRUE(loaded());
}

TEST(drivers, a_device_that_cannot_build_the_kernel_is_left_out) {
  if (!in_new_process("POCL_EXTRA_BUILD_FLAGS=-Dconst=broken")) return;
  for (const char* devices : {"all", "opencl:0"}) {
    const report done = squares<int>({.devices = devices});
    EXPECT_EQ(shares_of(done), "host=100");
    EXPECT_THAT(reason_for(done, "opencl:0"), AllOf(HasSubstr("could not build"), HasSubstr("broken")));
  }
}

TEST(drivers, so_is_one_whose_memory_is_too_small) {
  if (!in_new_process("POCL_MEMORY_LIMIT=1")) return;
  const fenced_memory memory(std::size_t{3} << 29, fenced_memory::fence::after);
  const view bytes{memory.as<std::uint8_t>()};
  const report done = parallel_for(4, [&](auto i) { bytes[i * (bytes.size() / 4)] = 7; }, {.devices = "opencl:0"});
  EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("allocates at most"));
  EXPECT_EQ(shares_of(done), "host=4");
  EXPECT_EQ(memory.as<std::uint8_t>()[bytes.size() / 4 * 3], 7);
}

TEST(drivers, a_failure_part_way_names_the_items_in_doubt_and_the_next_launch_works) {
  launches_fail = true;
  const std::string message =
      message_of<device_error>([] { squares<int>({.name = "square", .devices = "host,opencl:0"}); });
  launches_fail = false;
  EXPECT_THAT(message, AllOf(HasSubstr("\"square\" failed on opencl:0"), HasSubstr("positions 50 to 99")));
  EXPECT_EQ(shares_of(squares<int>({.devices = "host,opencl:0"})), "host=50 opencl:0=50");
}

TEST(drivers, a_device_without_double_precision_gets_none) {
  if (!in_new_process(weak_device)) return;
  const report done = squares<double>({.devices = "host,opencl:0"});
  EXPECT_TRUE(done.kernel.uses_double);
  EXPECT_EQ(shares_of(done), "host=100");
  EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("double precision"));
}

TEST(drivers, an_inexact_device_gets_floating_point_only_on_request) {
  if (!in_new_process(weak_device)) return;
  EXPECT_THAT(discover_platform().devices.at(1).why_inexact, HasSubstr("fma"));
  EXPECT_THAT(reason_for(squares<float>({.devices = "all"}), "opencl:0"), HasSubstr("inexact"));
  EXPECT_EQ(shares_of(squares<int>({.devices = "all"})), "host=50 opencl:0=50");
  EXPECT_EQ(shares_of(squares<float>({.devices = "opencl:0"})), "opencl:0=100");
  EXPECT_EQ(shares_of(squares<float>({.devices = "all", .allow_inexact = true})), "host=50 opencl:0=50");
}

TEST(drivers, the_probes_answer_is_kept_on_disk) {
  const scratch_folder cache;
  if (rerun_with("YOKE_CACHE_DIR=" + quoted(cache.path))) {
    EXPECT_FALSE(is_empty(cache.path));
    in_new_process("PROBED=1 YOKE_CACHE_DIR=" + quoted(cache.path));
    return;
  }
  // A probe that had to run again would fail.
  launches_fail = std::getenv("PROBED") != nullptr;
  EXPECT_EQ(discover_platform().devices.at(1).why_inexact, "");
}

}  // namespace
}  // namespace yoke::testing

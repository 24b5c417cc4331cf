// Drivers that are missing, weak or broken.

#include <dlfcn.h>

#include "support/support.hpp"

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
  EXPECT_THAT(machine.notes, ElementsAre(HasSubstr("no CUDA device"), HasSubstr(note)));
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
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  if (in_new_process(no_device)) expect_the_host_carries_on("has no device");
}

TEST(drivers, without_cuda_the_reason_is_given_only_to_whoever_asks_for_it) {
  for (const char* devices : {"cuda", "gpu"}) {
    const report done = squares<int>({.devices = devices});
    EXPECT_EQ(shares_of(done), "host=100");
    EXPECT_THAT(reason_for(done, "cuda"), HasSubstr("NVIDIA's driver"));
  }
  EXPECT_THAT(message_of<usage_error>([] { squares<int>({.devices = "cuda:0"}); }),
              HasSubstr("not a device: NVIDIA's driver"));
  EXPECT_THAT(squares<int>({.devices = "all"}).left_out, IsEmpty());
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
    // No other test builds this kernel, which would leave it in the cache.
    const report done = squares<std::uint16_t>({.devices = devices});
    EXPECT_EQ(shares_of(done), "host=100");
    EXPECT_THAT(reason_for(done, "opencl:0"), AllOf(HasSubstr("could not build"), HasSubstr("broken")));
  }
}

TEST(drivers, a_device_without_double_precision_gets_none) {
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  if (!in_new_process(weak_device)) return;
  const report done = squares<double>({.devices = "host,opencl:0"});
  EXPECT_TRUE(done.kernel.uses_double);
  EXPECT_EQ(shares_of(done), "host=100");
  EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("double precision"));
}

TEST(drivers, a_team_takes_turns_in_work_groups_that_are_too_small_for_it) {
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  if (!in_new_process(weak_device)) return;
  report done;
  const auto distance = [](auto i) { return cast<int>(abs(i - 2735)); };
  EXPECT_EQ(parallel_reduce(5000, argmin, distance, {.devices = "opencl:0", .report_to = &done}).index, 2735);
  EXPECT_EQ(shares_of(done), "opencl:0=5000");
}

TEST(drivers, a_device_gets_an_operation_in_which_it_is_inexact_only_on_request) {
  const scratch_folder cache;
  if (!in_new_process("POCL_DEVICES=pthread YOKE_TEST_COMPILER=rounds_fma_twice OPENCL_LAYERS=" +
                      quoted(YOKE_TEST_LAYER) + " YOKE_CACHE_DIR=" + quoted(cache.path)))
    return;
  const scoped_variable halves("YOKE_SCHEDULE", "even");
  EXPECT_THAT(discover_platform().devices.at(1).why_inexact, HasSubstr("fma"));
  std::vector<float> values(100);
  const auto fused = [&](const options& settings) {
    return parallel_for(100, [&](auto i) { view{values}[i] = fma(view{values}[i], view{values}[i], 1.0F); }, settings);
  };
  EXPECT_THAT(reason_for(fused({.devices = "all"}), "opencl:0"), AllOf(HasSubstr("inexact"), HasSubstr("fma")));
  EXPECT_EQ(shares_of(squares<int>({.devices = "all"})), "host=50 opencl:0=50");
  EXPECT_EQ(shares_of(fused({.devices = "opencl:0"})), "opencl:0=100");
  EXPECT_EQ(shares_of(fused({.devices = "all", .allow_inexact = true})), "host=50 opencl:0=50");
}

TEST(drivers, rusticl_22_is_only_used_by_its_id) {
  if (!run_command("dpkg-query -W -f '${Version}' mesa-opencl-icd").output.starts_with("22.3"))
    GTEST_SKIP() << "that version is not installed";
  if (!has_rusticl()) GTEST_SKIP() << "Rusticl is not installed";
  if (!in_new_process(weak_device)) return;
  EXPECT_THAT(reason_for(squares<int>({.devices = "all"}), "opencl:0"), HasSubstr("in a probe"));
  EXPECT_THAT(discover_platform().devices.at(1).why_inexact, AllOf(HasSubstr("by its id"), HasSubstr("fma")));
  EXPECT_EQ(shares_of(squares<int>({.devices = "opencl:0"})), "opencl:0=100");
}

TEST(drivers, nvidias_library_is_found_although_no_icd_file_names_it) {
  const scratch_folder libraries;
  const scratch_folder no_files;
  // PoCL stands in for it. It is loaded by its own name first, since it finds its other files by that.
  Dl_info pocl{};
  ASSERT_NE(dladdr(dlsym(load_pocl(), "clGetExtensionFunctionAddress"), &pocl), 0);
  std::filesystem::create_symlink(pocl.dli_fname, libraries.path / "libnvidia-opencl.so.1");
  if (!in_new_process("-u OCL_ICD_VENDORS OPENCL_VENDOR_PATH=" + quoted(no_files.path) +
                      " LD_LIBRARY_PATH=" + quoted(libraries.path)))
    return;
  EXPECT_EQ(shares_of(squares<int>({.devices = "opencl:0"})), "opencl:0=100");
}

}  // namespace
}  // namespace yoke::testing

// What GPUs' OpenCL drivers say and do, and those of CPUs do not.

#include "recovery/with_layer.hpp"

namespace yoke::testing {
namespace {

const options first_device{.devices = "opencl:0"};

const char* const sources = R"(
#define OF_INTEGERS(name) __kernel void name(__global int* out)
OF_INTEGERS(group_size) { out[get_global_id(0)] = get_local_size(0); }
__kernel void ends(__global ulong* out) {
  if (get_local_id(0) == 0 && get_group_id(0) % (1 << 18) == 0) out[get_group_id(0) >> 18] = get_global_id(0);
  if (get_global_id(0) == get_global_size(0) - 1) out[5] = get_global_id(0), out[6] = get_num_groups(0);
}
)";

TEST(opencl_habits, no_launch_asks_for_a_callback_and_each_waits_before_it_reads_results) {
  if (!behind_layer()) return;
  std::vector<int> values(100'000);
  for (int k = 0; k < 3; ++k) parallel_for(values.size(), [&](auto i) { view{values}[i] += 1; }, {.devices = "all"});
  EXPECT_THAT(values, Each(3));
  EXPECT_THAT(calls_seen(), Not(::testing::Contains("clSetEventCallback")));
  EXPECT_THAT(calls_seen(), ::testing::IsSupersetOf({"clWaitForEvents", "clGetEventProfilingInfo"}));
}

TEST(opencl_habits, buffers_over_the_hosts_memory_never_overlap) {
  if (!behind_layer("YOKE_FORCE_COPIES=0")) return;
  // The two views meet inside a page, and the largest launch needs several buffers for each.
  layer().memory_bytes = 64 << 20;
  layer().largest_allocation = 1 << 20;
  for (const int count : {101, 50'001, 700'001}) {
    std::vector<int> both = counting<int>(2 * static_cast<std::size_t>(count));
    const std::span in = std::span(both).first(both.size() / 2);
    const std::span out = std::span(both).last(both.size() / 2);
    for (const char* devices : {"opencl:0", "all"}) {
      parallel_for(count, [&](auto i) { view{out}[i] += view{in}[i]; },
                   {.devices = devices, .schedule = schedule::farm});
    }
    EXPECT_TRUE(std::ranges::equal(out, tabulate<int>(count, [&](auto k) { return count + 3 * k; })));
  }
  EXPECT_GT(layer().wrappings, 6);
  EXPECT_EQ(layer().overlapping_wrappings, 0);
}

TEST(opencl_habits, opencl_c_counts_its_items_past_32_bits_although_offsets_do_not) {
  if (!behind_layer()) return;
  constexpr std::uint64_t group = 4096;
  constexpr std::uint64_t items = (1ULL << 32) + group;
  std::vector<std::uint64_t> out(7);
  parallel_for(items, opencl_kernel(sources, "ends")(arg::in_out(out, arg::whole)).in_groups(group), first_device);
  EXPECT_THAT(out, ElementsAre(0, 1ULL << 30, 2ULL << 30, 3ULL << 30, 4ULL << 30, items - 1, items / group));
}

TEST(opencl_habits, local_memory_that_the_driver_needs_itself_is_not_taken_for_the_kernels) {
  const scratch_folder cache;
  if (!behind_layer("YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  layer().own_local_bytes = 1024;
  std::vector<int> out(64);
  // A kernel whose head is in a macro may have no __local variables.
  parallel_for(64, opencl_kernel(sources, "group_size")(arg::out(out, arg::per_item())).in_groups(8), first_device);
  EXPECT_THAT(out, Each(8));
}

TEST(opencl_habits, one_that_reports_no_local_memory_is_not_believed) {
  const scratch_folder cache;
  if (!behind_layer("YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  layer().hides_local_bytes = true;
  const std::string body = R"({
  __local int own[8];
  own[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = own[7 - get_local_id(0)];
})";
  std::vector<int> out(1 << 20);
  const auto run = [&](const std::string& head) {
    parallel_for(out.size(), opencl_kernel(head + body, "flip")(arg::out(out, arg::per_item())).in_groups(8),
                 first_device);
  };
  run("__kernel void flip(__global int* out)");
  EXPECT_TRUE(out == tabulate<int>(std::ssize(out), [](std::int64_t k) { return k ^ 7; }));
  EXPECT_THAT(
      message_of<device_error>([&] { run("#define HEAD(name) __kernel void name(__global int* out)\nHEAD(flip)"); }),
      HasSubstr("declares __local variables"));
}

TEST(opencl_habits, only_nvidias_report_of_a_kernels_largest_group_is_doubted) {
  if (!behind_layer() && !behind_layer("NVIDIA=1")) return;
  layer().poses_as_gpu = true;
  layer().poses_as_nvidia = std::getenv("NVIDIA") != nullptr;
  layer().reported_group = 256;
  std::vector<int> out(2048);
  const std::string message = message_of<device_error>([&] {
    parallel_for(2048, opencl_kernel(sources, "group_size")(arg::out(out, arg::per_item())).in_groups(1024),
                 first_device);
  });
  EXPECT_THAT(message, HasSubstr(layer().poses_as_nvidia ? "nothing was thrown" : "at most 256 items"));
  EXPECT_THAT(out, Each(layer().poses_as_nvidia ? 1024 : 0));
}

TEST(opencl_habits, only_nvidias_driver_gets_no_saved_copy) {
  if (!behind_layer() && !behind_layer("NVIDIA=1")) return;
  layer().poses_as_gpu = true;
  layer().poses_as_nvidia = std::getenv("NVIDIA") != nullptr;
  buffer<int> values(1000);
  const auto add_one = [&] { parallel_for(1000, [&](auto i) { values[i] += 1; }, first_device); };
  add_one();
  layer().arm(0, fault::refusal, "clEnqueueCopyBuffer");
  add_one();
  EXPECT_EQ(layer().calls, layer().poses_as_nvidia ? 0 : 1);
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(opencl_habits, a_device_tells_its_address_and_its_uuid) {
  if (!behind_layer()) return;
  layer().has_identity = true;
  const device_info found = discover_platform().devices.at(1);
  EXPECT_EQ(found.pci_address, "0001:3b:02.1");
  EXPECT_EQ(found.uuid, "000102030405060708090a0b0c0d0e0f");
}

}  // namespace
}  // namespace yoke::testing

// Finding cards, choosing them, and saying why one cannot be used.

#include "cuda/on_stand_in.hpp"
#include "layer/layer.hpp"

namespace yoke::testing {
namespace {

TEST(cards, each_is_listed_before_opencl_with_its_units_and_is_exact) {
  const scratch_folder cache;
  if (!on_stand_in("cards=2", "YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  const platform machine = discover_platform();
  const device_info& second = machine.devices.at(2);
  EXPECT_EQ(second.id, "cuda:1");
  EXPECT_EQ(second.why_inexact + second.why_unusable, "");
  EXPECT_EQ(second.pci_address, "0000:41:00.0");
  EXPECT_EQ(machine.devices.at(3).id, "opencl:0");
  EXPECT_THAT(run_command(quoted(YOKE_COMMAND) + " devices").output,
              AllOf(HasSubstr("cuda:0  Stand-in"), HasSubstr("CUDA 12.4, compute capability 9.0"), HasSubstr("1 GiB"),
                    HasSubstr("2 with 128 processing elements at 1500 MHz, L2 4 MiB")));
}

TEST(cards, cuda_and_gpu_stand_for_all_of_them) {
  if (!on_stand_in("cards=2")) return;
  buffer<int> values(1000);
  for (const char* devices : {"cuda", "gpu", "cuda:1,gpu"})
    EXPECT_EQ(shares_of(increment(values, {.devices = devices, .schedule = schedule::even})), "cuda:0=500 cuda:1=500");
  EXPECT_EQ(shares_of(increment(values, {.devices = "gpu,host", .schedule = schedule::even})),
            "host=334 cuda:0=333 cuda:1=333");
  EXPECT_THAT(values.to_vector(), Each(4));
  EXPECT_THAT(message_of<usage_error>([&] { increment(values, {.devices = "cuda:2"}); }),
              HasSubstr("cuda:1 (Stand-in)"));
}

TEST(cards, only_the_visible_ones_count_in_the_order_of_the_variable) {
  if (!on_stand_in("cards=3", "CUDA_VISIBLE_DEVICES=2,0")) return;
  const platform machine = discover_platform();
  EXPECT_EQ(machine.devices.at(1).pci_address, "0000:42:00.0");
  EXPECT_EQ(machine.devices.at(2).pci_address, "0000:40:00.0");
  EXPECT_EQ(machine.devices.at(3).id, "opencl:0");
}

TEST(cards, one_that_opencl_sees_too_is_used_once_and_runs_opencl_c_through_that) {
  if (!on_stand_in("counting_uuid=1", "POCL_DEVICES=pthread OPENCL_LAYERS=" + quoted(YOKE_TEST_LAYER))) return;
  layer().has_identity = true;
  buffer<int> values(1024);
  for (const char* devices : {"cuda,opencl,host", "host,opencl:0,cuda:0"}) {
    const report done = increment(values, {.devices = devices, .schedule = schedule::even});
    EXPECT_EQ(shares_of(done), "host=512 cuda:0=512");
    EXPECT_THAT(reason_for(done, "opencl:0"), HasSubstr("cuda:0 again"));
  }
  const opencl_kernel triple{"kernel void triple(global int* x) { x[get_global_id(0)] *= 3; }", "triple"};
  for (const char* devices : {"cuda:0", "cuda:0,opencl:0", "auto"}) {
    EXPECT_EQ(shares_of(parallel_for(1024, triple(arg::in_out(values, arg::per_item())), {.devices = devices})),
              "opencl:0=1024");
    increment(values);
  }
  EXPECT_THAT(values.to_vector(), Each(67));
}

TEST(cards, opencl_c_on_one_that_opencl_does_not_see_is_an_error_that_says_so) {
  if (!on_stand_in()) return;
  std::vector<int> values(8);
  const opencl_kernel clear{"kernel void clear(global int* x) { x[get_global_id(0)] = 0; }", "clear"};
  EXPECT_THAT(message_of<device_error>([&] { parallel_for(8, clear(arg::out(values)), on_card); }),
              HasSubstr("cuda:0: the kernel is OpenCL C"));
}

struct hindrance {
  const char* name;
  const char* settings;
  const char* subject;
  const char* reason;
};

using hindered_card = ::testing::TestWithParam<hindrance>;

INSTANTIATE_TEST_SUITE_P(
    by, hindered_card,
    ::testing::Values(
        hindrance{"an_old_driver", "version=11020", "cuda",
                  "NVIDIA's driver is for CUDA 11.2, and Yoke needs 11.4: install driver 470 or later"},
        hindrance{"a_broken_driver", "start=803", "cuda",
                  "NVIDIA's driver does not start: cuInit failed with CUDA error 803"},
        hindrance{"its_age", "capability=70", "cuda:0", "it has compute capability 7.0, and CUDA kernels need 7.5"},
        hindrance{"a_full_memory", "context=2", "cuda:0",
                  "other programs have filled its memory, and left none for a context"},
        hindrance{"exclusive_use", "mode=3 context=46", "cuda:0",
                  "it is in exclusive mode, and another process is using it"},
        hindrance{"a_ban", "mode=2", "cuda:0", "its compute mode is \"prohibited\", which nvidia-smi can change"}),
    [](const auto& test) { return test.param.name; });

TEST_P(hindered_card, gives_one_reason_and_the_work_runs_elsewhere) {
  const auto [name, settings, subject, reason] = GetParam();
  const scratch_folder cache;
  if (!on_stand_in(settings, "YOKE_BUILD_AFTER=0 OCL_ICD_VENDORS=/nowhere YOKE_CACHE_DIR=" + quoted(cache.path)))
    return;
  buffer<int> values(1000);
  for (const char* devices : {"cuda", "gpu", "all", subject}) {
    const report done = increment(values, {.devices = devices});
    EXPECT_EQ(shares_of(done), "host=1000");
    EXPECT_EQ(reason_for(done, subject), reason) << devices;
  }
  EXPECT_THAT(values.to_vector(), Each(4));
  for (int tries = 0; tries < 3000 && reason_for(increment(values, {}), subject) != reason; ++tries) nap();
  EXPECT_EQ(reason_for(increment(values, {}), subject), reason);
  EXPECT_THAT(run_command(quoted(YOKE_COMMAND) + " devices").output, HasSubstr(reason));
}

TEST(cards, the_oldest_driver_and_card_are_enough) {
  if (!on_stand_in("version=11040 capability=75")) return;
  buffer<int> values(1000);
  EXPECT_EQ(shares_of(increment(values, {.devices = "cuda"})), "cuda:0=1000");
}

TEST(cards, one_in_exclusive_mode_is_probed_in_the_process_that_has_it) {
  const scratch_folder cache;
  if (!on_stand_in("mode=3", "YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  buffer<int> values(1000);
  EXPECT_EQ(shares_of(increment(values, {.devices = "cuda"})), "cuda:0=1000");
  EXPECT_GT(control().launches, 2);
}

TEST(cards, the_self_test_passes_on_one) {
  if (!on_stand_in("", "OCL_ICD_VENDORS=/nowhere")) return;
  const command_result result = run_command(quoted(YOKE_COMMAND) + " devices --self-test");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("cuda:0"));
}

}  // namespace
}  // namespace yoke::testing

// What `auto` does over a kernel's life, and what outlives a process.

#include <malloc.h>

#include <thread>
#include <yoke/cache.hpp>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

report scramble(std::vector<unsigned>& values, const options& settings = {}) {
  const auto kernel = [&](auto i) {
    for_(0, 200, [&](auto) { view{values}[i] = view{values}[i] * view{values}[i] + 2U; });
  };
  return parallel_for(values.size(), kernel, settings);
}

TEST(automatic, a_short_kernel_stays_on_the_host_and_the_report_says_why) {
  std::vector<unsigned> values(100);
  const report done = scramble(values);
  EXPECT_EQ(shares_of(done), "host=100");
  EXPECT_THAT(reason_for(done, "opencl"), HasSubstr("as long as a build takes"));
}

TEST(automatic, a_device_that_is_the_hosts_own_cores_is_left_out) {
  const scoped_variable soon("YOKE_BUILD_AFTER", "0");
  std::vector<unsigned> values(100);
  while (!reason_for(scramble(values), "opencl").empty()) nap();
  EXPECT_THAT(reason_for(scramble(values), "opencl:1"), HasSubstr("the host's own cores"));
}

TEST(automatic, the_host_works_while_devices_compile_and_then_they_are_tried) {
  if (!in_new_process("YOKE_CPU_DEVICES=1 YOKE_BUILD_AFTER=0")) return;
  std::vector<unsigned> values = counting<unsigned>(1 << 20);
  std::vector<unsigned> expected = values;
  const auto launch = [&] {
    scramble(expected, {.devices = "host"});
    return scramble(values);
  };
  report done = scramble(values);
  scramble(expected, {.devices = "host"});
  EXPECT_THAT(shares_of(done), ::testing::StartsWith("host="));
  while (done.shares.back().device == "host") done = launch();
  EXPECT_TRUE(values == expected);
}

TEST(automatic, exit_waits_for_a_build_that_is_running) {
  const scratch_folder cache;
  const std::string settings = "YOKE_CPU_DEVICES=1 YOKE_BUILD_AFTER=0 POCL_KERNEL_CACHE=0 YOKE_CACHE_DIR=";
  if (std::getenv("NAPS") == nullptr) {
    for (const int naps : {0, 2, 5, 10, 20, 40})
      in_new_process("NAPS=" + std::to_string(naps) + " " + settings + quoted(cache.path / std::to_string(naps)));
    return;
  }
  std::vector<unsigned> values(100);
  EXPECT_THAT(reason_for(scramble(values), "opencl"), HasSubstr("still compiling"));
  for (std::uint64_t left = effort("NAPS", 0); left > 0; --left) nap();
}

TEST(automatic, code_and_rates_are_there_for_the_next_process) {
  const scratch_folder cache;
  const std::string place = "YOKE_CACHE_DIR=" + quoted(cache.path);
  if (!in_new_process("FIRST=1 " + place) && !in_new_process(place)) return;
  const bool first = std::getenv("FIRST") != nullptr;
  std::vector<unsigned> values(1 << 20);
  // The host alone predicts nothing that it has not measured.
  const report alone = scramble(values, {.devices = "host", .progress = [](std::int64_t, std::int64_t) {}});
  EXPECT_EQ(alone.shares.at(0).predicted_seconds > 0, !first);
  const report done = scramble(values, {.devices = "opencl:0"});
  EXPECT_EQ(alone.compilations + done.compilations, 2);
  EXPECT_EQ(alone.cache_hits + done.cache_hits, first ? 0 : 2);
}

TEST(automatic, eight_processes_share_one_cache_even_while_it_is_damaged_and_cleared) {
  const scratch_folder cache;
  if (std::getenv("YOKE_TEST_RERUN") != nullptr) {
    std::vector<unsigned> values(1000, 1);
    EXPECT_EQ(scramble(values, {.devices = "host,opencl:0"}).shares.size(), 2);
    unsigned expected = 1;
    for (int k = 0; k < 200; ++k) expected = expected * expected + 2;
    EXPECT_THAT(values, Each(expected));
    return;
  }
  const scoped_variable place("YOKE_CACHE_DIR", cache.path);
  const auto run_eight = [](const auto& meanwhile) {
    std::array<std::jthread, 8> users;
    for (std::jthread& user : users) user = std::jthread([] { in_new_process(""); });
    meanwhile();
  };
  run_eight([] {});
  EXPECT_EQ(inspect_cache().sections.at(0).entries, 1);
  for (const auto& file : std::filesystem::recursive_directory_iterator(cache.path)) {
    if (file.is_regular_file()) resize_file(file, file.file_size() / 2);
  }
  run_eight([] {});
  run_eight([] {
    for (int k = 0; k < 50; ++k, nap()) clear_cache();
  });
}

TEST(bookkeeping, it_does_not_grow_with_the_launches) {
  // On a busy machine a launch may seem long enough to load the drivers for, which takes megabytes once.
  const scoped_variable never("YOKE_BUILD_AFTER", "100000");
  const auto growth = [](int launches, const options& settings) {
    buffer<int> values(5000);
    const auto run = [&](int count) {
      for (int k = 0; k < count; ++k) {
        const int first = k * 37 % 4000;
        parallel_for(range{first, first + 1 + k % 64}, [&](auto i) { values[i] += k; }, settings);
      }
#if __GLIBC_PREREQ(2, 33)
      return static_cast<std::int64_t>(mallinfo2().uordblks);
#else
      return std::int64_t{mallinfo().uordblks};
#endif
    };
    const std::int64_t before = run(4000);
    return run(launches) - before;
  };
  EXPECT_LT(growth(1'000'000, {}), 200'000);
  EXPECT_LT(growth(static_cast<int>(effort("YOKE_TEST_LAUNCHES", 20'000)), {.devices = "all"}), 200'000);
}

}  // namespace
}  // namespace yoke::testing

// `auto` over whole programs.

#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

constexpr std::int64_t stirred = 1 << 16;

/// The seconds that pass here count tenfold, and no other device is there.
simulated_gpu* with_a_slow_host(const std::string& prefix = "") {
  simulated_gpu* gpu = simulate(ready_gpu(), "YOKE_HOST_THREADS=1 OCL_ICD_VENDORS=none.icd " + prefix);
  if (gpu != nullptr) set_host_speed(0.1);
  return gpu;
}

/// Each number makes another kernel, of about a millisecond on a host's core.
report stir(buffer<unsigned>& values, int number = 0, const options& settings = {}) {
  const auto kernel = [&](auto i) {
    u32 x = values[i];
    for_(0, 100, [&](auto) { x = x * x + 1U; });
    for (int k = 0; k < number; ++k) x = x * x + 3U;
    values[i] = x;
  };
  return parallel_for(values.size(), kernel, settings);
}

bool is_on_gpu(const report& done) { return done.shares.size() == 1 && done.shares[0].device == "simulated:0"; }

TEST(whole_programs, a_solver_of_thirty_kernels_moves_as_one_without_waiting_for_each) {
  simulated_gpu* gpu = with_a_slow_host();
  if (gpu == nullptr) return;
  constexpr int kernels = 30;
  buffer<unsigned> values(stirred);
  std::array<double, kernels> on_host{};
  int turns = 0;
  const auto turn = [&] {
    int moved = 0;
    for (int k = 0; k < kernels; ++k) {
      const report done = stir(values, k);
      moved += is_on_gpu(done) ? 1 : 0;
      if (!is_on_gpu(done)) on_host[static_cast<std::size_t>(k)] += done.shares.at(0).seconds;
    }
    ++turns;
    return moved;
  };
  while (turn() == 0) {
  }
  EXPECT_LT(std::ranges::min(on_host), 1);
  while (turn() < kernels) ASSERT_LT(turns, 5000);

  gpu->counts = {};
  int moved = 0;
  for (int k = 0; k < 10; ++k) moved += turn();
  EXPECT_GE(moved, 10 * kernels - 3);
  EXPECT_LE(gpu->counts.link_bytes, stirred * 3 * 8);
  buffer<unsigned> expected(1);
  for (int k = 0; k < turns * kernels; ++k) stir(expected, k % kernels, {.devices = "host"});
  EXPECT_EQ(std::ranges::count(values.read_span(), expected.to_vector()[0]), stirred);
}

TEST(whole_programs, a_small_kernel_between_large_ones_runs_where_the_data_is) {
  simulated_gpu* gpu = simulate(ready_gpu(), "YOKE_BUILD_AFTER=0");
  if (gpu == nullptr) return;
  // Even a few bytes take far longer to fetch than a launch does.
  gpu->model.pinned_rate = 1e9;
  buffer<unsigned> values(16 * stirred);
  const auto turn = [&] {
    const bool has_moved = is_on_gpu(stir(values));
    return is_on_gpu(parallel_for(64, [&](auto i) { values[i * 16'000] += 1U; })) && has_moved;
  };
  for (int k = 0; !turn(); ++k) ASSERT_LT(k, 1000);
  int together = 0;
  for (int k = 0; k < 30; ++k) together += turn() ? 1 : 0;
  EXPECT_GE(together, 25);
}

TEST(whole_programs, so_do_the_small_launches_of_a_kernel_that_may_touch_any_element) {
  if (simulate(ready_gpu(), "YOKE_BUILD_AFTER=0") == nullptr) return;
  buffer<unsigned> marks(4 * mebibyte);
  const auto search = [&] {
    parallel_for(marks.size(), [&](auto i) { marks[i] = cast<unsigned>(i); });
    bool has_stayed = true;
    for (const int frontier : {1, 30, 1000, 1'000'000, 10}) {
      const auto visit = [&](auto i) {
        u32 at = cast<unsigned>(i);
        for_(0, 4, [&](auto) { at = marks[at * 77U % unsigned{4 * mebibyte}]; });
        marks[at] = at;
      };
      has_stayed = is_on_gpu(parallel_for(frontier, visit)) && has_stayed;
    }
    return has_stayed;
  };
  for (int k = 0; !search(); ++k) ASSERT_LT(k, 300);
  int stayed = 0;
  for (int k = 0; k < 10; ++k) stayed += search() ? 1 : 0;
  EXPECT_GE(stayed, 8);
}

TEST(whole_programs, a_kernel_that_is_bound_to_the_host_keeps_its_neighbours_there) {
  simulated_gpu* gpu = simulate(ready_gpu(), "YOKE_BUILD_AFTER=0");
  if (gpu == nullptr) return;
  gpu->model.pinned_rate = 100e6;
  buffer<int> values(mebibyte);
  while (!reason_for(add_one(values, {}), "simulated").empty()) nap();
  int moved = 0;
  for (int k = 0; k < 60; ++k) {
    parallel_for(values.size(), [&](auto i) { values[i] *= 3; }, {.devices = "host"});
    const report done = add_one(values, {});
    moved += k >= 30 && is_on_gpu(done) ? 1 : 0;
  }
  EXPECT_LE(moved, 2);
}

TEST(whole_programs, a_short_one_starts_no_driver) {
  const simulated_gpu* gpu = simulate({});
  if (gpu == nullptr) return;
  // However busy the machine is, this takes under a second.
  set_host_speed(100);
  buffer<unsigned> values(64 * stirred);
  for (int k = 0; k < 5; ++k) EXPECT_THAT(reason_for(stir(values), "simulated"), HasSubstr("has not yet run for"));
  EXPECT_EQ(gpu->counts.contexts, 0);
}

TEST(whole_programs, one_that_is_known_from_an_earlier_run_starts_at_once) {
  const scratch_folder cache;
  const std::string place = "YOKE_CACHE_DIR=" + quoted(cache.path);
  if (with_a_slow_host("FIRST=1 " + place) == nullptr && with_a_slow_host(place) == nullptr) return;
  buffer<unsigned> values(stirred);
  const auto began = support::clock::now();
  const auto seconds = [&] { return support::seconds_between(began, support::clock::now()); };
  int launches = 1;
  while (reason_for(stir(values), "simulated").ends_with("as long as a build takes")) ++launches;
  if (std::getenv("FIRST") == nullptr) {
    // The first launches that take a millisecond tell which program it is.
    EXPECT_LT(launches, 10);
    return;
  }
  // Loading the drivers is the first step, and is guessed at 0.1 s.
  EXPECT_GT(seconds(), 1.5);
  for (int k = 0; k < 5 * launches; ++k) stir(values);
}

}  // namespace
}  // namespace yoke::testing

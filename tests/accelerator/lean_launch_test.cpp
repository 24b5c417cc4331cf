// What a launch asks of a GPU's driver when nothing goes wrong.

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "accelerator/with_simulated_gpu.hpp"

namespace {

constinit thread_local std::int64_t allocations = 0;

}  // namespace

// The sanitizers bring their own, which check that each delete matches.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  allocations += yoke::testing::stopped_clock::is_held() ? 0 : 1;
  if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
#endif

namespace yoke::testing {
namespace {

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator());
}

TEST(lean_launch, a_guard_that_fails_in_a_warm_one_is_reported_once_and_is_no_setback) {
  if (simulate() == nullptr) return;
  buffer places(counting(1000, 0));
  buffer<int> visits(1000);
  report outcome;
  const auto visit = [&] {
    parallel_for(1000, [&](auto i) { visits[i] += 1 + 0 * places[places[i]]; },
                 {.devices = "simulated", .report_to = &outcome});
  };
  for (int k = 0; k < 8; ++k) visit();
  places.write_span(600, 1)[0] = 1000;
  EXPECT_THAT(message_of<bounds_error>(visit), HasSubstr("(at item 600)"));
  EXPECT_THAT(outcome.failures, IsEmpty());
  EXPECT_EQ(shares_of(outcome), "simulated:0=1000");
  places.write_span(600, 1)[0] = 0;
  visit();
  EXPECT_EQ(visits.to_vector(), tabulate<int>(1000, [](auto i) { return i == 600 ? 9 : 10; }));
}

TEST(lean_launch, a_warm_one_is_one_command_and_one_wait_and_allocates_only_its_report) {
  simulated_gpu* gpu = simulate(ready_gpu(), "YOKE_HOST_THREADS=1");
  if (gpu == nullptr) return;
  buffer<float> a(100'000);
  buffer<float> b(100'000);
  const auto step = [&](int k) {
    const report done = parallel_for(a.size(), [&](auto i) { b[i] += a[i] + static_cast<float>(k % 2); }, on_gpu);
    std::swap(a, b);
    return done.shares.size();
  };
  for (int k = 0; k < 8; ++k) step(k);
  gpu->counts = {};
  const std::ptrdiff_t threads = thread_count();
  const std::int64_t before = allocations;
  for (int k = 0; k < 20; ++k) step(k);
  EXPECT_EQ(allocations - before, before == 0 ? 0 : 20);
  EXPECT_THAT(gpu->counts.commands, ElementsAre(0, 0, 0, 20));
  EXPECT_EQ(gpu->counts.waits, 20);
  EXPECT_EQ(gpu->counts.allocations, 0);
  EXPECT_EQ(thread_count(), threads);
}

TEST(lean_launch, a_kept_plan_is_not_used_once_the_regions_or_the_arrays_differ) {
  if (simulate() == nullptr) return;
  std::vector<int> expected(1000);
  std::vector<int> viewed(1000);
  buffer<int> kept(1000);
  for (int k = 0; k < 60; ++k) {
    const int shift = k % 3 * 100;
    const int count = 500 + k % 2;
    for (const view<int> target : {view{viewed}, kept.all()})
      parallel_for(count, [&](auto i) { target[i + shift] += k; }, on_gpu);
    std::for_each_n(expected.begin() + shift, count, [&](int& x) { x += k; });
    if (k % 7 == 0) expected[250] = viewed[250] = kept.write_span(250, 1)[0] = -k;
  }
  EXPECT_EQ(viewed, expected);
  EXPECT_EQ(kept.to_vector(), expected);
}

TEST(lean_launch, one_plan_serves_every_row_that_is_read_only_while_the_device_has_them_all) {
  if (simulate() == nullptr) return;
  constexpr int side = 100;
  buffer<int> rows(counting<int>(std::size_t{side} * side));
  buffer<int> sums(side);
  const auto add_row = [&](int row, const options& settings = on_gpu) {
    const std::int64_t before = allocations;
    parallel_for(side, [&](auto i) { sums[i] += rows[row * side + i]; }, settings);
    return allocations - before;
  };
  // The host too has to check the bounds for each new row.
  std::int64_t on_host = 0;
  for (int row = 0; row < side; ++row) on_host = add_row(row, {.devices = "host"});
  add_one(rows);
  for (int row = 0; row < 10; ++row) add_row(row);
  for (int row = 10; row < side; ++row) ASSERT_LE(add_row(row), on_host);
  rows.write(std::size_t{7} * side, std::vector(side, -1));
  add_row(7);
  EXPECT_EQ(sums.to_vector(), tabulate<int>(side, [](auto k) { return 2 * side * (4950 + k) + side - 1; }));
}

TEST(lean_launch, one_of_over_a_tenth_of_a_second_goes_in_chunks) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  buffer<int> values(mebibyte);
  gpu->model.memory_rate = 8 * mebibyte / 0.25;
  add_one(values);
  EXPECT_GE(add_one(values).shares.at(0).chunks, 3);
  EXPECT_THAT(values.to_vector(), Each(2));
}

TEST(lean_launch, a_saved_copy_is_skipped_only_where_a_failure_would_take_it_too) {
  if (!in_fresh_process()) return;
  gpu_model forgiving = ready_gpu();
  forgiving.traits.failures_take_the_context = false;
  simulated_gpu& fatal = add_simulated_gpu(ready_gpu(), "fatal");
  simulated_gpu& other = add_simulated_gpu(forgiving, "other");
  for (const simulated_gpu* gpu : {&fatal, &other}) {
    buffer<int> values(1000);
    const options there{.devices = gpu == &fatal ? "fatal" : "other"};
    add_one(values, there);
    const std::int64_t before = gpu->counts.of(command_kind::copy);
    if (gpu == &other) other.mishaps.push_back({0, mishap::failure, command_kind::launch});
    EXPECT_EQ(add_one(values, there).failures.size(), gpu == &fatal ? 0 : 1);
    EXPECT_EQ(gpu->counts.of(command_kind::copy) > before, gpu == &other);
    EXPECT_THAT(values.to_vector(), Each(2));
  }
}

TEST(staging, every_copy_is_pinned_and_those_of_one_chunk_overlap_the_kernel_of_another) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  // The device is so slow that the host's own copying does not matter.
  gpu->model.pinned_rate = 100e6;
  gpu->model.memory_rate = 200e6;
  const auto in = counting<int>(4 * mebibyte);
  std::vector<int> out(in.size());
  const auto launch = [&] { parallel_for(in.size(), [&](auto i) { view{out}[i] = view{in}[i] + 1; }, on_gpu); };
  launch();
  const scratch_folder folder;
  {
    const scoped_variable tracing("YOKE_TRACE", folder.path / "trace.json");
    launch();
  }
  EXPECT_TRUE(out == counting<int>(in.size(), 1));
  EXPECT_EQ(gpu->counts.pageable_bytes, 0);

  std::map<int, std::vector<std::pair<double, double>>> tracks;
  std::map<std::string, int> track_of;
  const auto trace = nlohmann::json::parse(std::ifstream(folder.path / "trace.json"));
  for (const auto& event : trace["traceEvents"]) {
    if (event["name"] == "thread_name") track_of[event["args"]["name"]] = event["tid"];
    if (event["ph"] == "X") tracks[event["tid"]].emplace_back(event["ts"], event["dur"]);
  }
  for (const char* copies : {"simulated:0 upload", "simulated:0 download"}) {
    double together = 0;
    for (const auto& [copy_began, copying] : tracks[track_of[copies]]) {
      for (const auto& [began, computing] : tracks[track_of["simulated:0 compute"]])
        together += std::max(0.0, std::min(copy_began + copying, began + computing) - std::max(copy_began, began));
    }
    EXPECT_GT(together, 1000) << copies;
  }
}

TEST(staging, without_pinned_memory_the_results_are_the_same) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  gpu->refuses_pinning = true;
  buffer<int> values(counting<int>(mebibyte));
  EXPECT_EQ(shares_of(add_one(values)), "simulated:0=1048576");
  EXPECT_TRUE(values.to_vector() == counting<int>(mebibyte, 1));
  EXPECT_GT(gpu->counts.pageable_bytes, 8 * mebibyte);
}

TEST(waiting, a_long_wait_is_not_left_to_a_driver_that_spins) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  buffer<int> values(1000);
  add_one(values);
  gpu->model.latency_seconds = 0.2;
  gpu->counts = {};
  const auto processor_seconds = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
  const double before = processor_seconds();
  for (int k = 0; k < 3; ++k) add_one(values);
  EXPECT_EQ(gpu->counts.spun_seconds, 0);
  EXPECT_LT(processor_seconds() - before, 0.3);
}

TEST(waiting, chunks_are_timed_by_the_device_however_late_the_news_of_their_end_comes) {
  if (!in_fresh_process()) return;
  gpu_model slow = ready_gpu();
  slow.memory_rate = 8 * mebibyte / 2.0;
  gpu_model fast = slow;
  fast.memory_rate *= 200;
  simulated_gpu& late = add_simulated_gpu(fast, "fast");
  add_simulated_gpu(slow, "slow");
  buffer<int> values(mebibyte);
  add_one(values, {.devices = "fast"});
  late.model.news_delay_seconds = 0.02;
  const report alone = add_one(values, {.devices = "fast"});
  EXPECT_NEAR(alone.shares.at(0).predicted_seconds, 0.01, 0.002) << to_string(alone);
  EXPECT_NEAR(add_one(values, {.devices = "fast"}).shares.at(0).predicted_seconds, 0.01, 0.002);
  for (int k = 0; k < 5; ++k) {
    const report both = add_one(values, {.devices = "fast,slow"});
    EXPECT_TRUE(k < 2 || both.shares.at(0).items > mebibyte / 2) << to_string(both);
  }
  EXPECT_THAT(values.to_vector(), Each(8));
}

TEST(exactness, a_device_with_an_inexact_division_gets_the_kernels_that_do_not_divide) {
  gpu_model model = ready_gpu();
  model.divides_wrongly = true;
  if (simulate(model) == nullptr) return;
  std::vector<float> values(100, 5);
  const view x{values};
  EXPECT_EQ(shares_of(parallel_for(100, [&](auto i) { x[i] = sqrt(x[i] * x[i] + 11); }, on_gpu)), "simulated:0=100");
  const report dividing = parallel_for(100, [&](auto i) { x[i] = 18 / x[i]; }, on_gpu);
  EXPECT_THAT(reason_for(dividing, "simulated:0"), AllOf(HasSubstr("division"), Not(HasSubstr("root"))));
  EXPECT_THAT(values, Each(3));
  // This function divides inside.
  EXPECT_EQ(shares_of(parallel_for(100, [&](auto i) { x[i] = tan(x[i]); }, on_gpu)), "host=100");
}

TEST(identity, a_card_behind_two_drivers_is_used_once) {
  if (!in_fresh_process()) return;
  const auto add = [](const char* backend, const char* uuid, const char* address) {
    gpu_model model = ready_gpu();
    model.uuid = uuid;
    model.pci_address = address;
    add_simulated_gpu(model, backend);
  };
  add("first", "01", "0000:3b:00.0");
  add("same_uuid", "01", "");
  add("same_address", "", "0000:3b:00.0");
  add("second", "02", "0000:3c:00.0");
  buffer<int> values(1000);
  const report done = add_one(values, {.devices = "first,same_uuid,same_address,second", .schedule = schedule::even});
  EXPECT_EQ(shares_of(done), "first:0=500 second:0=500");
  EXPECT_THAT(reason_for(done, "same_address:0"), HasSubstr("first:0 again"));
  EXPECT_EQ(shares_of(add_one(values, {.devices = "same_uuid"})), "same_uuid:0=1000");
}

}  // namespace
}  // namespace yoke::testing

// Launches that go to an accelerator with one wait for them all.

#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

/// Two buffers, and steps between them that cannot be fused.
struct ring {
  static constexpr int size = 2000;

  [[nodiscard]] auto kernel() {
    return [this](auto i) { next[i] = now[(i + 1) % size] + 1; };
  }
  void step(const options& settings = on_gpu) {
    parallel_for(size, kernel(), settings);
    turn();
  }
  event start_step() {
    event started = parallel_for_async(size, kernel(), on_gpu);
    turn();
    return started;
  }
  void run(int count, const options& settings = on_gpu) {
    for (int k = 0; k < count; ++k) step(settings);
  }
  void expect_all_steps() const {
    EXPECT_EQ(now.to_vector(), tabulate<int>(size, [&](auto k) { return (k + steps) % size + steps; }));
  }

  void turn() {
    std::swap(now, next);
    ++steps;
  }

  buffer<int> now{counting<int>(size)};
  buffer<int> next{size};
  int steps = 0;
};

gpu_model forgiving_gpu() {
  gpu_model model = ready_gpu();
  model.traits.failures_take_the_context = false;
  return model;
}

TEST(sequences, a_warm_batch_sends_its_kernels_and_nothing_else) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  ring data;
  data.run(4);
  gpu->counts = {};
  const report done = batch([&] { data.run(1000); });
  EXPECT_EQ(done.batch.queued, 1000);
  EXPECT_EQ(shares_of(done), "simulated:0=2000000");
  EXPECT_EQ(gpu->counts.commands, (std::array<std::int64_t, 4>{0, 0, 0, 1000}));
  EXPECT_EQ(gpu->counts.allocations, 0);
  data.expect_all_steps();
}

TEST(sequences, what_is_overwritten_is_saved_once_for_all_of_them) {
  simulated_gpu* gpu = simulate(forgiving_gpu());
  if (gpu == nullptr) return;
  ring data;
  data.run(4);
  gpu->counts = {};
  batch([&] { data.run(100); });
  EXPECT_EQ(gpu->counts.of(command_kind::copy), 1);
  data.expect_all_steps();
}

TEST(sequences, a_kernel_that_fails_among_others_undoes_them_all_and_each_then_runs_once) {
  simulated_gpu* gpu = simulate(forgiving_gpu());
  if (gpu == nullptr) return;
  ring data;
  for (const mishap what : {mishap::failure, mishap::never_ran}) {
    data.run(4);
    gpu->mishaps = {{20, what, command_kind::launch}};
    EXPECT_EQ(batch([&] { data.run(50); }).failures.size(), 1);
    data.expect_all_steps();
  }
}

TEST(sequences, a_kernel_that_is_refused_loses_nothing_although_nothing_was_saved) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  ring data;
  data.run(4);
  gpu->mishaps = {{21, mishap::refusal, command_kind::launch}};
  batch([&] { data.run(50); });
  EXPECT_THAT(gpu->mishaps, IsEmpty());
  data.expect_all_steps();
}

TEST(sequences, a_lost_context_names_the_first_launch_that_lacks_its_data) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  ring data;
  data.run(4);
  gpu->mishaps = {{3, mishap::failure, command_kind::launch}};
  const auto steps = [&] {
    data.step({.name = "first", .devices = "simulated"});
    data.run(300);
  };
  EXPECT_THAT(message_of<data_lost_error>([&] { batch(steps); }),
              AllOf(HasSubstr("\"first\""), HasSubstr("elements 0 to 1999")));
}

TEST(sequences, a_reduction_or_a_guarded_launch_ends_one_and_needs_no_wait_of_its_own) {
  if (simulate() == nullptr) return;
  ring data;
  const auto steps = [&] {
    data.run(5);
    const auto last = [&](auto i) { return data.now[ring::size - 1 - i]; };
    EXPECT_EQ(parallel_reduce(ring::size, min, last, on_gpu), data.steps);
    data.run(5);
    const auto stray = [&](auto i) { data.next[i] = data.now[data.now[i]]; };
    EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(ring::size, stray, on_gpu); }), HasSubstr("reads element"));
  };
  steps();
  EXPECT_EQ(batch(steps).batch.queued, 12);
  data.expect_all_steps();
}

TEST(sequences, auto_queues_them_once_it_has_chosen_the_device) {
  if (simulate(ready_gpu(), "YOKE_BUILD_AFTER=0 OCL_ICD_VENDORS=none.icd") == nullptr) return;
  set_host_speed(0.01);
  ring data;
  const auto steps = [&] {
    for (int k = 0; k < 100; ++k) {
      // The roots leave the host no chance, and stay below 2.
      parallel_for(ring::size, [&](auto i) {
        f32 root = cast<float>(i + 1);
        for_(0, 100, [&](auto /*pass*/) { root = sqrt(root); });
        data.next[i] = data.now[(i + 1) % ring::size] + cast<int>(root);
      });
      data.turn();
    }
  };
  for (int k = 0; batch(steps).batch.queued < 90; ++k) ASSERT_LT(k, 500);
  data.expect_all_steps();
}

TEST(sequences, asynchronous_launches_that_pile_up_form_one_too) {
  if (simulate() == nullptr) return;
  ring data;
  data.run(4);
  std::atomic<bool> has_piled_up = false;
  const auto hold = [&](std::int64_t, std::int64_t) { has_piled_up.wait(false); };
  parallel_for_async(1, [&](auto i) { data.next[i] = 0; }, {.devices = "simulated", .progress = hold});
  std::vector<event> events;
  events.reserve(100);
  for (int k = 0; k < 100; ++k) events.push_back(data.start_step());
  has_piled_up = true;
  has_piled_up.notify_all();
  // The launches of one sequence each count with the same part of its time.
  const double seconds = events[0].wait().shares.at(0).seconds;
  for (const event& each : events) {
    EXPECT_EQ(shares_of(each.wait()), "simulated:0=2000");
    EXPECT_EQ(each.wait().shares.at(0).seconds, seconds);
  }
  data.expect_all_steps();
}

}  // namespace
}  // namespace yoke::testing

// A GPU that runs out of memory, fails or loses its context.

#include <random>

#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

gpu_model with_memory(std::int64_t bytes) {
  gpu_model model = ready_gpu();
  model.memory_bytes = static_cast<std::uint64_t>(bytes);
  return model;
}

TEST(shortage, memory_that_another_program_takes_shrinks_the_budget_and_the_device_goes_on) {
  if (!in_fresh_process() && !in_fresh_process("LATE=1")) return;
  gpu_model model = with_memory(64 * mebibyte);
  model.runs_out_late = std::getenv("LATE") != nullptr;
  simulated_gpu& gpu = add_simulated_gpu(model);
  buffer<int> early(mebibyte);
  add_one(early);
  gpu.taken_by_others = 56 * mebibyte;
  buffer<int> large(counting<int>(3 * mebibyte));
  const report first = add_one(large);
  EXPECT_EQ(shares_of(first), "simulated:0=3145728") << to_string(first);
  EXPECT_THAT(first.notes, ElementsAre(HasSubstr("ran out of memory")));
  const std::int64_t shortages = gpu.counts.shortages;
  {
    // The budget stays low for seconds, which a busy machine must not use up.
    set_host_speed(1000);
    EXPECT_EQ(shares_of(add_one(large)), "simulated:0=3145728");
    set_host_speed(1);
  }
  EXPECT_EQ(gpu.counts.shortages, shortages);

  gpu.taken_by_others = 0;
  {
    const stopped_clock stopped;
    stopped_clock::advance(100);
  }
  add_one(large);
  EXPECT_EQ(add_one(large).shares.at(0).bytes_to_device, 0);
  EXPECT_TRUE(large.to_vector() == counting<int>(3 * mebibyte, 4));
  EXPECT_THAT(early.to_vector(), Each(1));
}

TEST(shortage, with_no_memory_left_at_all_the_host_takes_over) {
  simulated_gpu* gpu = simulate(with_memory(64 * mebibyte));
  if (gpu == nullptr) return;
  buffer<int> early(1000);
  add_one(early);
  gpu->taken_by_others = gpu->model.memory_bytes;
  buffer<int> values(mebibyte);
  EXPECT_EQ(add_one(values).shares.at(0).device, "host");
  EXPECT_THAT(values.to_vector(), Each(1));
  EXPECT_THAT(early.to_vector(), Each(1));
}

template <std::size_t Length>
report with_private_array(buffer<int>& values) {
  const auto kernel = [&](auto i) {
    array<int, Length> own;
    own[values[i] % Length] = 1;
    values[i] += own[values[i] % Length];
  };
  return parallel_for(values.size(), kernel, on_gpu);
}

TEST(shortage, private_arrays_count_against_the_card) {
  simulated_gpu* gpu = simulate(with_memory(128 * mebibyte));
  if (gpu == nullptr) return;
  std::vector<buffer<int>> resident;
  resident.reserve(4);
  for (int k = 0; k < 4; ++k) add_one(resident.emplace_back(4 * mebibyte));
  buffer<int> values(1000);
  // Each of 270,336 resident items has 256 bytes, which makes 66 MiB.
  EXPECT_EQ(shares_of(with_private_array<64>(values)), "simulated:0=1000");
  EXPECT_THAT(reason_for(with_private_array<128>(values), "simulated:0"), HasSubstr("private arrays"));
  EXPECT_EQ(gpu->counts.shortages, 0);
  EXPECT_THAT(values.to_vector(), Each(2));
  EXPECT_EQ(std::ranges::count(resident.front().read_span(), 1), 4 * mebibyte);
}

TEST(lost_context, the_launch_ends_elsewhere_and_the_next_has_a_new_one) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  buffer<int> values(1000);
  buffer<int> stranded(10);
  for (buffer<int>* each : {&values, &stranded}) add_one(*each);
  EXPECT_THAT(values.to_vector(), Each(1));
  gpu->mishaps.push_back({0, mishap::failure, command_kind::launch});
  EXPECT_EQ(shares_of(add_one(values)), "host=1000");
  EXPECT_EQ(shares_of(add_one(values)), "simulated:0=1000");
  EXPECT_EQ(gpu->counts.contexts, 2);
  EXPECT_THAT(values.to_vector(), Each(3));
  EXPECT_THAT(message_of<data_lost_error>([&] { return stranded.to_vector(); }), HasSubstr("elements 0 to 9"));
}

TEST(lost_context, a_device_that_gives_no_new_one_is_left_out_until_it_does) {
  simulated_gpu* gpu = simulate();
  if (gpu == nullptr) return;
  std::vector<int> values(1000);
  const auto launch = [&] { return parallel_for(1000, [&](auto i) { view{values}[i] += 1; }, on_gpu); };
  launch();
  gpu->lose_context();
  gpu->refuses_contexts = true;
  EXPECT_EQ(launch().failures.size(), 1);
  EXPECT_THAT(reason_for(launch(), "simulated:0"), HasSubstr("fallen off the bus"));
  gpu->refuses_contexts = false;
  EXPECT_EQ(shares_of(launch()), "simulated:0=1000");
  EXPECT_THAT(values, Each(4));
}

TEST(failed_commands, a_saved_copy_that_failed_is_never_restored_from) {
  gpu_model model = ready_gpu();
  model.traits.failures_take_the_context = false;
  simulated_gpu* gpu = simulate(model);
  if (gpu == nullptr) return;
  buffer<int> values(1000);
  add_one(values);
  gpu->mishaps = {{0, mishap::never_ran, command_kind::copy}};
  EXPECT_THAT(add_one(values).failures, IsEmpty());
  EXPECT_EQ(add_one(values).shares.size(), 1);
  gpu->mishaps = {{0, mishap::failure, command_kind::copy}, {0, mishap::failure, command_kind::launch}};
  EXPECT_THAT(message_of<data_lost_error>([&] { add_one(values); }), HasSubstr("changed the only copy"));
}

/// Random launches on two buffers and a view, beside the same in plain C++.
class random_program {
 public:
  random_program(std::uint64_t seed, std::array<simulated_gpu*, 2> gpus) : random_(seed), gpus_(gpus) {}

  /// Elements may be lost only with a context.
  void run(int steps) {
    for (int k = 0; k < steps && !::testing::Test::HasFailure(); ++k) {
      SCOPED_TRACE("step " + std::to_string(k));
      simulated_gpu& gpu = *gpus_[below(2)];
      if (below(6) == 0) gpu.mishaps = {{static_cast<std::int64_t>(below(8)), static_cast<mishap>(below(3))}};
      if (below(12) == 0) gpu.taken_by_others = below(2) * (gpu.model.memory_bytes - below(8 * count));
      try {
        step();
      } catch (const data_lost_error& loss) {
        EXPECT_GT(gpus_[0]->lost_contexts + gpus_[1]->lost_contexts, 0) << loss.what();
        for (std::size_t which = 0; which < 2; ++which) buffers_[which].write(0, expected_[which]);
        viewed_ = expected_[2];
      }
      // One mishap at a time is what Yoke promises to survive.
      for (simulated_gpu* each : gpus_) each->mishaps.clear();
    }
  }

  std::int64_t items_on_gpus = 0;
  std::size_t failures = 0;

 private:
  static constexpr std::size_t count = 200'000;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  view<unsigned> array(std::size_t which) { return which == 2 ? view{viewed_} : buffers_[which].all(); }

  /// `body(i, to, from)` serves as the kernel and as plain C++.
  template <class Body>
  void launch(const Body& body) {
    const std::size_t to = below(3);
    const std::size_t from = (to + 1 + below(2)) % 3;
    const auto first = static_cast<std::int64_t>(below(2) * below(count / 2));
    const auto last = static_cast<std::int64_t>(count - 1 - below(2) * below(count / 2));
    const options settings{.devices = std::array{"one", "one", "two", "one,two", "host,one", "host,one,two"}[below(6)],
                           .schedule = std::array{schedule::adaptive, schedule::even, schedule::farm}[below(3)]};
    const report done = parallel_for(range{first, last}, [&](auto i) { body(i, array(to), array(from)); }, settings);
    for (std::int64_t i = first; i < last; ++i) body(i, expected_[to].data(), expected_[from].data());
    for (const share& part : done.shares) items_on_gpus += part.device == "host" ? 0 : part.items;
    failures += done.failures.size();
    EXPECT_TRUE(viewed_ == expected_[2]) << to_string(done);
  }

  void step() {
    static constexpr std::int64_t n = count;
    static constexpr std::int64_t width = 500;
    const std::size_t which = below(2);
    switch (below(8)) {
      case 0: return launch([](auto i, auto to, auto from) { to[i] = to[i] * 3U + from[i]; });
      case 1: return launch([](auto i, auto to, auto from) { to[i] = from[i] + from[i + 1] + 1U; });
      case 2: return launch([](auto i, auto to, auto from) { to[i] += from[n - 1 - i]; });
      case 3: return launch([](auto i, auto to, auto from) { to[i] += from[from[i] % unsigned{n}]; });
      case 4: return launch([](auto i, auto to, auto from) { to[i % width * (n / width) + i / width] = from[i]; });
      case 5: {
        const std::size_t at = below(count);
        buffers_[which].write(at, std::vector{7U});
        expected_[which][at] = 7;
        return;
      }
      case 6: {
        const auto total = parallel_reduce(n, sum, [&](auto i) { return buffers_[which][i]; }, {.devices = "one"});
        EXPECT_EQ(static_cast<unsigned>(total), std::reduce(expected_[which].begin(), expected_[which].end()));
        return;
      }
      default: EXPECT_TRUE(buffers_[which].to_vector() == expected_[which]);
    }
  }

  std::mt19937_64 random_;
  std::array<simulated_gpu*, 2> gpus_;
  std::array<std::vector<unsigned>, 3> expected_{counting(count, 1U), counting(count, 5U), counting(count, 9U)};
  std::array<buffer<unsigned>, 2> buffers_{buffer<unsigned>(expected_[0]), buffer<unsigned>(expected_[1])};
  std::vector<unsigned> viewed_ = expected_[2];
};

using random_programs = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(on, random_programs, ::testing::Values("fatal", "forgiving", "small", "integrated"),
                         [](const auto& test) { return test.param; });

TEST_P(random_programs, keep_the_contract_and_give_the_right_results_through_mishaps) {
  if (!in_fresh_process()) return;
  gpu_model model = with_memory(GetParam() == "small" ? 2 * mebibyte : 16 * mebibyte);
  model.traits = {.failures_take_the_context = GetParam() == "fatal", .has_host_memory = GetParam() == "integrated"};
  simulated_gpu& one = add_simulated_gpu(model, "one");
  model.runs_out_late = true;
  const std::array gpus{&one, &add_simulated_gpu(model, "two")};
  for (std::uint64_t seed = 0; seed < effort("YOKE_TEST_PROGRAMS", 2); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    random_program program(seed, gpus);
    program.run(150);
    EXPECT_GT(program.items_on_gpus, 1'000'000);
    EXPECT_GT(program.failures, 0);
    for (simulated_gpu* gpu : gpus) gpu->taken_by_others = 0;
  }
}

}  // namespace
}  // namespace yoke::testing

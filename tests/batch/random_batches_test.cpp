// Random loops of launches, in a batch on some devices, beside the same launches one by one on the host.

#include <random>

#include "accelerator/with_simulated_gpu.hpp"

namespace yoke::testing {
namespace {

struct step_of_loop {
  int kind;
  std::array<std::size_t, 2> arrays;
  std::int64_t shift;
};

class random_loops {
 public:
  random_loops(std::uint64_t seed, std::int64_t rows, std::int64_t cols) : random_(seed), rows_(rows), cols_(cols) {
    for (state* each : {&batched_, &plain_}) {
      for (unsigned k = 0; k < 3; ++k)
        each->arrays[k] = buffer<unsigned>(counting(static_cast<std::size_t>(rows * cols), k));
    }
  }

  /// Returns false if data was lost.
  bool run_one(const options& settings, int repeats) {
    std::vector<step_of_loop> body(2 + below(4));
    for (step_of_loop& step : body) {
      const std::size_t to = below(3);
      step = {static_cast<int>(below(kinds)), {to, (to + 1 + below(2)) % 3}, static_cast<std::int64_t>(below(3))};
    }
    const auto loop = [&](state& own, const options& where) {
      own.seen = 0;
      for (int round = 0; round < repeats; ++round) {
        for (const step_of_loop& step : body) launch(step, static_cast<unsigned>(round), own, where);
      }
    };
    loop(plain_, {.devices = "host"});
    try {
      const report done = batch([&] { loop(batched_, settings); });
      summary = {0, summary.fused + done.batch.fused, summary.tiled + done.batch.tiled,
                 summary.queued + done.batch.queued};
      failures += done.failures.size();
      EXPECT_EQ(batched_.seen, plain_.seen);
      // The others stay where they are.
      const std::size_t which = below(3);
      EXPECT_TRUE(batched_.arrays[which].to_vector() == plain_.arrays[which].to_vector()) << to_string(done);
      return true;
    } catch (const data_lost_error&) {
      for (std::size_t k = 0; k < 3; ++k) batched_.arrays[k].write(0, plain_.arrays[k].to_vector());
      return false;
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  batch_summary summary;
  std::size_t failures = 0;

 private:
  static constexpr std::size_t kinds = 15;

  struct state {
    std::array<buffer<unsigned>, 3> arrays;
    std::uint64_t seen = 0;  ///< Of all that the host has read.
  };

  void launch(const step_of_loop& step, unsigned round, state& own, const options& where) const {
    const view<unsigned> to = own.arrays[step.arrays[0]].all();
    const view<unsigned> from = own.arrays[step.arrays[1]].all();
    const std::int64_t n = rows_ * cols_;
    const std::int64_t shift = step.shift;
    const auto flat = [&](std::int64_t count, const auto& body) { parallel_for(count, body, where); };
    const auto by_rows = [&](const auto& body) {
      parallel_for(range2{range{2, rows_ - 2}, range{0, cols_}}, body, where);
    };
    const auto see = [&](std::uint64_t value) { own.seen = own.seen * 31 + value; };
    switch (step.kind) {
      case 0: return flat(n, [&](auto i) { to[i] = to[i] * 3U + from[i] + round; });
      case 1: return flat(n, [&](auto i) { to[i] = from[i] ^ (from[i] >> 3); });
      case 2: return flat(n, [&](auto i) { if_(from[i] % 3U == 0U, [&] { to[i] = from[i]; }); });
      case 3: return flat(n, [&](auto i) { to[i] += from[(i + shift) % n]; });
      case 4: return flat(n / 2, [&](auto i) { to[2 * i + shift % 2] = from[2 * i] + 1U; });
      case 5: return flat(n / 2, [&](auto i) { to[i + shift] += from[n - 1 - i]; });
      case 6:
        return by_rows(
            [&](auto r, auto c) { to[r * cols_ + c] = from[(r - shift) * cols_ + c] + from[(r + 1) * cols_ + c]; });
      case 7: return by_rows([&](auto r, auto c) { to[r * cols_ + c] += from[r * cols_ + c] * 5U; });
      case 8: return by_rows([&](auto r, auto c) { to[r * cols_ + c] -= from[round % rows_ * cols_ + c]; });
      case 9: return flat(n, [&](auto i) { atomic_add(to[from[i] % 64U], 1U); });
      case 10: return flat(n, [&](auto i) { to[i] += from[from[i] % static_cast<unsigned>(n)]; });
      case 11:
        return see(parallel_reduce(n, sum, [&](auto i) { return from[(i + shift) % n] + (to[i] += 1U); }, where));
      case 12:
        return see(parallel_reduce(n, sum, [&](auto i) { return to[i] ^ from[shift * (n - 1 - i) / 2]; }, where));
      case 13: return std::swap(own.arrays[step.arrays[0]], own.arrays[step.arrays[1]]);
      default: see(own.arrays[step.arrays[0]].read_span(round, 1)[0]);
    }
  }

  std::mt19937_64 random_;
  std::int64_t rows_;
  std::int64_t cols_;
  state batched_;
  state plain_;
};

TEST(random_batches, on_the_host_give_the_bits_of_their_launches_in_tiles) {
  if (!in_new_process("YOKE_HOST_THREADS=2")) return;
  random_loops loops(effort("YOKE_TEST_FIRST_SEED", 0), 1031, 769);
  for (std::uint64_t k = 0; k < 2 * effort("YOKE_TEST_SEEDS", 20) && !HasFailure(); ++k)
    EXPECT_TRUE(loops.run_one({.devices = "host"}, 5));
  EXPECT_GT(loops.summary.fused, 0);
  EXPECT_GT(loops.summary.tiled, 0);
}

TEST(random_batches, so_they_do_on_a_device_with_copies_and_without) {
  random_loops loops(effort("YOKE_TEST_FIRST_SEED", 0), 23, 37);
  for (std::uint64_t k = 0; k < effort("YOKE_TEST_SEEDS", 8) / 2 && !HasFailure(); ++k) {
    const scoped_variable copies("YOKE_FORCE_COPIES", k % 2 == 0 ? "1" : "0");
    EXPECT_TRUE(loops.run_one({.devices = test_device()}, 60));
  }
  EXPECT_GT(loops.summary.queued, 0);
}

using random_batches_with_mishaps = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(on, random_batches_with_mishaps, ::testing::Values("fatal", "forgiving", "integrated"),
                         [](const auto& test) { return test.param; });

TEST_P(random_batches_with_mishaps, lose_data_only_where_failures_take_the_context) {
  if (!in_fresh_process()) return;
  gpu_model model = ready_gpu();
  model.traits = {.failures_take_the_context = GetParam() == "fatal", .has_host_memory = GetParam() == "integrated"};
  model.runs_out_late = true;
  simulated_gpu& gpu = add_simulated_gpu(model);
  random_loops loops(effort("YOKE_TEST_FIRST_SEED", 0), 23, 37);
  for (std::uint64_t k = 0; k < 3 * effort("YOKE_TEST_SEEDS", 20) && !HasFailure(); ++k) {
    SCOPED_TRACE("loop " + std::to_string(k));
    const auto what = static_cast<mishap>(loops.below(3));
    if (loops.below(2) == 0) gpu.mishaps = {{static_cast<std::int64_t>(loops.below(40)), what}};
    const bool is_whole = loops.run_one({.devices = loops.below(8) == 0 ? "host,simulated" : "simulated"}, 40);
    EXPECT_TRUE(is_whole || GetParam() == "fatal");
    gpu.mishaps.clear();
  }
  EXPECT_GT(loops.summary.fused, 0);
  EXPECT_GT(loops.summary.queued, 100);
  EXPECT_GT(loops.failures, 0);
}

}  // namespace
}  // namespace yoke::testing

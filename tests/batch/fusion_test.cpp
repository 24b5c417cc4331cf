// Which launches of a batch become one kernel, and which run band by band.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

constexpr int cells = 1003;

YOKE_SUITE_ON_EVERY_EXECUTOR(fusion);

TEST_P(fusion, a_chain_rounds_each_value_as_its_launches_would) {
  const buffer<float> x(tabulate<float>(cells, [](auto k) { return 0.37 * static_cast<double>(k); }));
  buffer<float> y(cells);
  buffer<std::int8_t> small(cells);
  buffer<float> z(cells);
  const auto chain = [&] {
    parallel_for(cells, [&](auto i) { y[i] = x[i] * 1.1F; });
    parallel_for(cells, [&](auto i) { small[i] = cast<int>(y[i]); });
    parallel_for(cells, [&](auto i) { y[i] += 0.3F; });
    parallel_for(cells, [&](auto i) { if_(small[i] > 0, [&] { y[i] *= y[i]; }); });
    parallel_for(cells, [&](auto i) { z[i] = y[i] + small[i]; });
  };
  chain();
  const std::array expected{y.to_vector(), z.to_vector()};
  for (buffer<float>* each : {&y, &z}) fill(*each, 0);
  EXPECT_EQ(batch(chain).batch.fused, GetParam() == "check" ? 0 : 5);
  EXPECT_EQ((std::array{y.to_vector(), z.to_vector()}), expected);
}

TEST_P(fusion, a_reduction_does_the_work_of_the_launches_before_it) {
  buffer<double> x(tabulate<double>(cells, [](auto k) { return 1.0 / static_cast<double>(k + 1); }));
  buffer<double> y(cells);
  const auto steps = [&] {
    parallel_for(cells, [&](auto i) { y[i] = 3 * x[i]; });
    parallel_for(cells, [&](auto i) { y[i] -= x[i] * x[i]; });
    return parallel_reduce(cells, sum, [&](auto i) { return y[i] * y[i]; });
  };
  const double expected = steps();
  const std::vector<double> stored = y.to_vector();
  fill(y, 0);
  double total = 0;
  EXPECT_EQ(batch([&] { total = steps(); }).batch.fused, GetParam() == "check" ? 0 : 3);
  EXPECT_EQ(total, expected);
  EXPECT_EQ(y.to_vector(), stored);
}

TEST(fusion_rules, launches_stay_apart_where_an_item_depends_on_another) {
  buffer<int> a(counting<int>(2 * cells + 1));
  buffer<int> b(2 * cells + 1);
  const auto fused_with = [&](const auto& second) {
    const auto both = [&] {
      parallel_for(cells, [&](auto i) { b[2 * i] = a[i]; });
      parallel_for(cells, second);
    };
    return batch(both).batch.fused;
  };
  EXPECT_EQ(fused_with([&](auto i) { b[2 * i + 1] = b[2 * i]; }), 2);
  EXPECT_EQ(fused_with([&](auto i) { a[cells + i] = a[i]; }), 2);
  EXPECT_EQ(fused_with([&](auto i) { a[i] = b[2 * i + 2]; }), 0);
  EXPECT_EQ(fused_with([&](auto i) { a[i + 1] = 0; }), 0);
  EXPECT_EQ(fused_with([&](auto i) { b[i] = 1; }), 0);
  EXPECT_EQ(fused_with([&](auto i) { a[i] = b[0]; }), 0);
}

TEST(fusion_rules, so_does_a_reduction_that_reads_what_another_item_wrote) {
  buffer<int> values(cells + 1);
  for (const int shift : {0, 0, 1, 0, 1}) {
    fill(values, 0);
    const report done = batch([&] {
      parallel_for(cells, [&](auto i) { values[i] = 1; });
      EXPECT_EQ(parallel_reduce(cells, sum, [&](auto i) { return values[i + shift]; }), cells - shift);
    });
    EXPECT_EQ(done.batch.fused, shift == 0 ? 2 : 0);
  }
}

TEST(fusion_rules, an_item_that_returns_early_still_does_the_next_launch) {
  buffer<int> values(cells);
  batch([&] {
    parallel_for(cells, [&](auto i) {
      if_(i > 0, [] { return_(); });
      values[i] = 5;
    });
    parallel_for(cells, [&](auto i) { values[i] += 1; });
  });
  EXPECT_EQ(values.to_vector(), tabulate<int>(cells, [](auto k) { return k == 0 ? 6 : 1; }));
}

TEST(fusion_rules, new_constants_and_new_orders_do_not_keep_compiling) {
  buffer<unsigned> values(cells);
  unsigned expected = 0;
  int compilations = 0;
  for (unsigned round = 0; round < 256; ++round) {
    const auto steps = [&] {
      for (unsigned bit = 0; bit < 8; ++bit) {
        if ((round >> bit) % 2 == 0) {
          parallel_for(cells, [&](auto i) { values[i] += round; });
          expected += round;
        } else {
          parallel_for(cells, [&](auto i) { values[i] *= 2 * round + 1; });
          expected *= 2 * round + 1;
        }
      }
    };
    compilations += batch(steps).compilations;
  }
  EXPECT_LE(compilations, 16);
  EXPECT_THAT(values.to_vector(), Each(expected));
}

using tiles = ::testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(with_threads, tiles, ::testing::Values(1, 3), ::testing::PrintToStringParamName());

TEST_P(tiles, a_chain_of_stencils_gives_the_bits_of_its_launches) {
  if (!in_new_process("YOKE_DEVICES=host YOKE_HOST_THREADS=" + std::to_string(GetParam()))) return;
  constexpr int rows = 2051;
  constexpr int cols = 1001;
  const auto run = [&](const auto& around) {
    buffer<float> now(rows * cols);
    buffer<float> next(rows * cols);
    parallel_for(now.size(), [&](auto i) { now[i] = cast<float>(i * 7919 % 1000); });
    double total = 0;
    around([&] {
      for (int step = 0; step < 12; ++step) {
        parallel_for(range2{rows, cols}, [&](auto row, auto col) {
          next[row * cols + col] =
              0.5F * now[(row + 1) % rows * cols + col] + 0.4F * now[(row + rows - 2) % rows * cols + cols - 1 - col];
        });
        std::swap(now, next);
        if (step % 4 == 3) total += parallel_reduce(now.size(), sum, [&](auto i) { return now[i]; });
      }
    });
    return std::pair(now.to_vector(), total);
  };
  const auto expected = run([](const auto& steps) { steps(); });
  report done;
  EXPECT_TRUE(run([&](const auto& steps) { done = batch(steps); }) == expected);
  EXPECT_GE(done.batch.tiled, 10);
  EXPECT_EQ(done.shares.at(0).predicted_seconds, 0) << "Nothing was predicted for the bands.";
}

TEST_P(tiles, launches_whose_items_depend_on_all_others_run_one_by_one) {
  if (!in_new_process("YOKE_DEVICES=host YOKE_HOST_THREADS=" + std::to_string(GetParam()))) return;
  constexpr int side = 1100;
  buffer<int> now(counting<int>(std::size_t{side} * side));
  buffer<int> next(side * side);
  const report done = batch([&] {
    for (int step = 0; step < 8; ++step) {
      parallel_for(range2{side, side}, [&](auto row, auto col) { next[row * side + col] = now[col * side + row] + 1; });
      std::swap(now, next);
    }
  });
  EXPECT_EQ(done.batch.tiled, 0);
  EXPECT_TRUE(now.to_vector() == counting<int>(std::size_t{side} * side, 8));
}

}  // namespace
}  // namespace yoke::testing

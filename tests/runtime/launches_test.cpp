// Captures, kernel objects, buffers and plain lambdas.

#include <atomic>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(objects);

TEST(captures, a_scalar_that_changes_on_each_of_1000_launches_compiles_twice) {
  std::vector<float> xs(40);
  int compilations = 0;
  for (int launch = 0; launch < 1000; ++launch) {
    const auto a = static_cast<float>(launch);
    compilations += parallel_for(40, [&](auto i) { view{xs}[i] = a + i * launch; }).compilations;
    ASSERT_EQ(xs, tabulate<float>(40, [&](auto k) { return launch + k * launch; }));
  }
  EXPECT_EQ(compilations, 2);
}

TEST(captures, so_it_does_on_an_opencl_device_with_arrays_that_move_and_grow) {
  int compilations = 0;
  for (std::size_t launch = 1; launch <= 1000; ++launch) {
    std::vector<std::size_t> xs(launch % 8 + 1);
    compilations +=
        parallel_for(xs.size(), [&](auto i) { view{xs}[i] = launch; }, {.devices = "opencl:0"}).compilations;
    ASSERT_THAT(xs, Each(launch));
  }
  EXPECT_EQ(compilations, 2);
}

TEST(captures, many_that_change_in_turn_cost_a_few_compilations) {
  std::array<int, 20> terms{};
  std::vector<int> out(1);
  int compilations = 0;
  for (int launch = 1; launch <= 100; ++launch) {
    ++terms[static_cast<std::size_t>(launch) % terms.size()];
    const auto kernel = [&](auto i) {
      i32 sum;
      for (const int term : terms) sum += term;
      view{out}[i] = sum;
    };
    compilations += parallel_for(1, kernel).compilations;
    ASSERT_EQ(out[0], launch);
  }
  EXPECT_LE(compilations, 5);
}

TEST(captures, two_that_change_together_only_for_a_while_stay_right_and_cost_one_more_compilation) {
  std::vector<int> out(1);
  int compilations = 0;
  for (const std::array<int, 2> digits : {std::array{1, 1}, {2, 2}, {3, 3}, {4, 5}, {6, 6}, {8, 7}}) {
    compilations += parallel_for(1, [&](auto i) { view{out}[i] = (i + digits[0]) * 10 + digits[1]; }).compilations;
    EXPECT_EQ(out[0], 10 * digits[0] + digits[1]);
  }
  EXPECT_EQ(compilations, 3);
}

TEST(captures, a_plain_condition_chooses_between_programs_that_are_both_kept) {
  std::vector<int> out(1, 10);
  int compilations = 0;
  for (const bool grow : {true, false, true, false}) {
    compilations += parallel_for(1, [&](auto i) { grow ? view{out}[i] *= 3 : view{out}[i] -= 1; }).compilations;
  }
  EXPECT_EQ(out[0], 86);
  EXPECT_EQ(compilations, 2);
}

TEST_P(objects, a_kernel_is_traced_once_and_takes_views_buffers_and_containers) {
  const kernel saxpy{
      [](const i64& i, const f32& a, span<const float> in, span<float> out) { out[i] = a * in[i] + out[i]; }};
  const auto xs = counting<float>(50);
  buffer<float> ys(50);
  std::vector<float> zs(50, 1);
  parallel_for(50, saxpy(2, xs, ys));
  EXPECT_EQ(parallel_for(50, saxpy(3.0, ys, view{zs})).compilations, 0);
  EXPECT_EQ(zs, tabulate<float>(50, [](auto k) { return 6 * k + 1; }));
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(51, saxpy(1, xs, zs)); }), HasSubstr("element 50"));
}

TEST_P(objects, a_kernel_of_two_dimensions_knows_its_spans_sizes) {
  const kernel wrap{[](const i64& row, const i64& col, const i64& width, span<const int> in, span<int> out) {
    out[row * width + col] = in[(row + col) % in.size()];
  }};
  for (const std::int64_t size : {3, 5}) {
    const auto in = counting<int>(static_cast<std::size_t>(size));
    buffer<int> out(6 * 9);
    parallel_for(range2{6, 9}, wrap(9, in, out));
    EXPECT_EQ(out.to_vector(), tabulate<int>(54, [&](auto k) { return (k / 9 + k % 9) % size; }));
  }
}

TEST_P(objects, a_kernel_and_its_copies_keep_what_it_captured) {
  const auto copy = [] {
    const kernel first{[weights = counting<int>(1000)](const i64& i, span<int> out) { out[i] = view{weights}[i]; }};
    return kernel{first};
  }();
  std::vector<int> out(1000, -1);
  parallel_for(1000, copy(out));
  EXPECT_EQ(out, counting<int>(1000));
}

TEST_P(objects, buffers_start_as_zeros_and_can_be_swapped_between_launches) {
  buffer<int> now(counting<int>(20));
  buffer<int> next(20);
  EXPECT_THAT(next.to_vector(), Each(0));
  for (int step = 0; step < 3; ++step) {
    parallel_for(20, [&](auto i) { next[i] = now[(i + 1) % 20]; });
    std::swap(now, next);
  }
  EXPECT_EQ(now.to_vector(), tabulate<int>(20, [](auto k) { return (k + 3) % 20; }));
}

TEST(buffers, copies_and_sizes_are_checked) {
  buffer<int> values(4);
  std::array two{7, 8};
  values.write(2, two);
  values.read(1, two);
  EXPECT_THAT(two, ElementsAre(0, 7));
  EXPECT_THAT(message_of<bounds_error>([&] { values.write(3, two); }), HasSubstr("past the end of a buffer of 4"));
  EXPECT_THAT(message_of<usage_error>([] { buffer<int>(-1); }), HasSubstr("-1 elements"));
  EXPECT_THAT(message_of<usage_error>([] { buffer<int>(std::int64_t{1} << 62); }), HasSubstr("cannot allocate"));
}

TEST(plain_lambdas, they_run_on_the_host_with_any_cpp) {
  std::vector<std::string> names(1000);
  const auto name = [&](std::int64_t i) { names[static_cast<std::size_t>(i + 500)] = std::to_string(i); };
  const report done = parallel_for(range{-500, 500}, name, {.devices = "all"});
  EXPECT_EQ(names.front(), "-500");
  EXPECT_EQ(names.back(), "499");
  EXPECT_EQ(shares_of(done), "host=1000");
  EXPECT_THAT(reason_for(done, "opencl"), HasSubstr("plain C++"));
}

TEST(plain_lambdas, an_exception_reaches_the_caller) {
  const auto picky = [](std::int64_t i) {
    if (i == 77777) throw std::domain_error("item 77777");
  };
  EXPECT_EQ(message_of<std::domain_error>([&] { parallel_for(100000, picky); }), "item 77777");
}

TEST(plain_lambdas, they_may_launch_plain_lambdas_and_kernels) {
  std::atomic<std::int64_t> sum;
  std::vector<std::vector<std::int64_t>> rows(16, std::vector<std::int64_t>(50000));
  parallel_for(rows.size(), [&](std::size_t row) {
    parallel_for(range2{3, 5}, [&](std::int64_t a, std::int64_t b) { sum += a * b; });
    parallel_for(50000, [&](auto i) { view{rows[row]}[i] = i + row; }, {.devices = row % 2 == 0 ? "host" : "all"});
  });
  EXPECT_EQ(sum, 16 * 3 * 10);
  for (std::size_t row = 0; row < rows.size(); ++row)
    EXPECT_EQ(rows[row], counting(50000, static_cast<std::int64_t>(row)));
}

TEST(threads, several_launch_one_lambda_and_one_kernel_at_once) {
  const kernel add{[](const i64& i, const i32& amount, span<int> values) { values[i] += amount; }};
  std::vector<std::vector<int>> results(6, std::vector<int>(20011));
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t k = 0; k < results.size(); ++k) {
      threads.emplace_back([&, k] {
        const options settings{.devices = std::array{"host", "opencl", "all"}[k % 3]};
        for (int round = 0; round < 50; ++round) {
          parallel_for(20011, [&](auto i) { view{results[k]}[i] += k; }, settings);
          parallel_for(20011, add(round, results[k]), settings);
        }
      });
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k)
    EXPECT_EQ(results[k], std::vector<int>(20011, static_cast<int>(50 * k) + 1225));
}

}  // namespace
}  // namespace yoke::testing

#include <algorithm>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(control);

TEST_P(control, an_if_chain_takes_the_first_branch_that_holds) {
  buffer<int> out(61);
  parallel_for(61, [&](auto i) {
    if_(i % 15 == 0, [&] { out[i] = 15; })
        .else_if_(i % 5 == 0, [&] { out[i] = 5; })
        .else_if_([&] { return i % 3 == 0; }, [&] { out[i] = 3; })
        .else_([&] { out[i] = -1; });
  });
  EXPECT_EQ(out.to_vector(), tabulate<int>(61, [](auto i) {
              if (i % 5 == 0) return i % 3 == 0 ? 15 : 5;
              return i % 3 == 0 ? 3 : -1;
            }));
}

TEST_P(control, each_item_leaves_a_while_loop_in_its_own_time) {
  buffer<int> steps(200);
  parallel_for(range{1, 200}, [&](auto n) {
    i64 x = n;
    while_([&] { return x != 1; },
           [&] {
             x = select(x % 2 == 0, x / 2, 3 * x + 1);
             ++steps[n];
           });
  });
  EXPECT_EQ(steps.to_vector(), tabulate<int>(200, [](auto x) {
              int count = 0;
              for (; x > 1; x = x % 2 == 0 ? x / 2 : 3 * x + 1) ++count;
              return count;
            }));
}

TEST_P(control, break_continue_and_return_act_on_one_item_and_the_innermost_loop) {
  buffer<int> out(70);
  parallel_for(70, [&](auto i) {
    for_(0, i, [&](auto j) {
      if_(j % 3 == 1, [] { continue_(); });
      for_(j, 0, -2, [&](auto k) {
        if_(k * j > 1500, [] { return_(); });
        if_(k < i / 4, [] { break_(); });
        out[i] += k;
      });
    });
    out[i] = -out[i];
  });
  EXPECT_EQ(out.to_vector(), tabulate<int>(70, [](auto i) {
              std::int64_t sum = 0;
              for (std::int64_t j = 0; j < i; ++j) {
                for (std::int64_t k = j; k > 0 && j % 3 != 1; k -= 2) {
                  if (k * j > 1500) return sum;
                  if (k < i / 4) break;
                  sum += k;
                }
              }
              return -sum;
            }));
}

TEST_P(control, a_for_loop_reads_its_bounds_once_and_a_step_of_zero_makes_no_pass) {
  buffer<int> passes(7);
  parallel_for(7, [&](auto i) {
    i32 last = 6;
    for_(0, last, i - 1, [&](auto k) {
      last = 100;
      k = 0;
      ++passes[i];
    });
  });
  EXPECT_THAT(passes.to_vector(), ElementsAre(0, 0, 6, 3, 2, 2, 2));
}

TEST_P(control, variables_and_arrays_in_a_loop_start_afresh_on_each_pass) {
  buffer<int> out(23);
  parallel_for(23, [&](auto i) {
    for_(0, 5, [&](auto k) {
      i32 fresh;
      array<int, 4> counts;
      if_(k <= i, [&] { fresh += 1; });
      counts[(i + k) % 4] += 10;
      out[i] += fresh + counts[0] + counts[1] + counts[2] + counts[3];
    });
  });
  EXPECT_EQ(out.to_vector(), tabulate<int>(23, [](auto i) { return 50 + std::min<std::int64_t>(i + 1, 5); }));
}

TEST_P(control, a_private_array_can_be_sorted) {
  const auto key = [](auto i, auto k) { return (i * 7 + k * k * 13) % 29; };
  buffer<int> medians(37);
  parallel_for(37, [&](auto i) {
    array<int, 7> a;
    for_(0, 7, [&](auto k) {
      a[k] = key(i, k);
      while_([&] { return k > 0 && a[k - 1] > a[k]; },
             [&] {
               std::swap(a[k - 1], a[k]);
               --k;
             });
    });
    medians[i] = a[3];
  });
  EXPECT_EQ(medians.to_vector(), tabulate<int>(37, [&](auto i) {
              std::vector<int> a = tabulate<int>(7, [&](auto k) { return key(i, k); });
              std::sort(a.begin(), a.end());
              return a[3];
            }));
}

TEST_P(control, the_mandelbrot_example_matches_plain_cpp) {
  const int height = 31;
  const int width = 43;
  const float scale = 0.07F;
  buffer<int> steps(height * width);
  parallel_for(range2{height, width}, [&](auto row, auto col) {
    const f32 cx = cast<float>(col) * scale - 2.0F;
    const f32 cy = cast<float>(row) * scale - 1.5F;
    f32 zx = 0.0F;
    f32 zy = 0.0F;
    i32 k = 0;
    while_([&] { return k < 256 && zx * zx + zy * zy < 4.0F; },
           [&] {
             auto t = zx * zx - zy * zy + cx;
             zy = 2.0F * zx * zy + cy;
             zx = t;
             k += 1;
           });
    steps[row * width + col] = k;
  });
  EXPECT_EQ(steps.to_vector(), tabulate<int>(std::int64_t{height} * width, [&](auto item) {
              const std::int64_t row = item / width;
              const float cx = static_cast<float>(item % width) * scale - 2.0F;
              const float cy = static_cast<float>(row) * scale - 1.5F;
              int k = 0;
              for (float zx = 0, zy = 0; k < 256 && zx * zx + zy * zy < 4.0F; ++k) {
                const float t = zx * zx - zy * zy + cx;
                zy = 2.0F * zx * zy + cy;
                zx = t;
              }
              return k;
            }));
}

}  // namespace
}  // namespace yoke::testing

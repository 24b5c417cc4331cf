// for_ near the ends of its types, beside the same loop in numbers that cannot wrap.

#include "ir/types.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(counted_loops);

template <class T>
std::vector<T> edges_of() {
  using limits = std::numeric_limits<T>;
  std::vector<T> edges{0, 1, 2, 5, limits::max(), T{limits::max() - 2}, T{limits::max() / 2 + 1}};
  if constexpr (std::is_signed_v<T>) edges.insert(edges.end(), {-1, -2, limits::min(), T{limits::min() + 3}});
  return edges;
}

constexpr int most_passes = 6;

/// A hash of the numbers that the first few passes get, as a T has them.
template <class T>
std::uint64_t passes_in_plain_cpp(ir::wide first, ir::wide last, ir::wide step) {
  std::uint64_t hash = 1;
  for (int pass = 0; pass < most_passes && ((step > 0 && first < last) || (step < 0 && first > last));
       ++pass, first += step)
    hash = hash * 31 + static_cast<std::uint64_t>(static_cast<T>(first));
  return hash;
}

template <class First, class Last, class Step>
u64 passes_in_kernel(const First& first, const Last& last, const Step& step) {
  u64 hash = 1;
  i32 passes;
  for_(first, last, step, [&](auto k) {
    hash = hash * 31 + cast<std::uint64_t>(k);
    if_(++passes == most_passes, [] { break_(); });
  });
  return hash;
}

template <class First, class Last, class Step>
void expect_right_with_traced_bounds() {
  const std::vector firsts = edges_of<First>();
  const std::vector lasts = edges_of<Last>();
  const std::vector steps = edges_of<Step>();
  std::vector<std::uint64_t> got(firsts.size() * lasts.size() * steps.size());
  parallel_for(range3{firsts.size(), lasts.size(), steps.size()}, [&](auto f, auto l, auto s) {
    view{got}[(f * lasts.size() + l) * steps.size() + s] =
        passes_in_kernel(view{firsts}[f], view{lasts}[l], view{steps}[s]);
  });
  auto next = got.begin();
  for (const First first : firsts) {
    for (const Last last : lasts) {
      for (const Step step : steps) {
        ASSERT_EQ(*next++, passes_in_plain_cpp<decltype(First{} + Last{})>(first, last, step))
            << first << " to " << last << " by " << step;
      }
    }
  }
}

TEST_P(counted_loops, traced_bounds_and_steps_never_wrap) {
  expect_right_with_traced_bounds<std::int32_t, std::int32_t, std::int64_t>();
  expect_right_with_traced_bounds<std::uint32_t, std::uint32_t, std::int32_t>();
  expect_right_with_traced_bounds<std::uint32_t, std::int32_t, std::uint32_t>();
  expect_right_with_traced_bounds<std::int64_t, std::int64_t, std::int64_t>();
  expect_right_with_traced_bounds<std::uint64_t, std::uint64_t, std::int64_t>();
  expect_right_with_traced_bounds<std::uint64_t, std::int64_t, std::int64_t>();
  expect_right_with_traced_bounds<std::int32_t, std::uint64_t, std::uint64_t>();
}

TEST_P(counted_loops, nor_do_plain_ones) {
  const std::size_t five = 5;
  std::vector<std::uint64_t> got(6);
  parallel_for(1, [&](auto) {
    const view out{got};
    out[0] = passes_in_kernel(five, 0, -2);
    out[1] = passes_in_kernel(1, INT32_MAX, 1 << 30);
    out[2] = passes_in_kernel(five - 1, -1, -1);
    out[3] = passes_in_kernel(0U, -1, 1);
    out[4] = passes_in_kernel(0, UINT64_MAX, std::uint64_t{1} << 62);
    out[5] = passes_in_kernel(-2, five, 3);
  });
  EXPECT_THAT(got, ElementsAre(passes_in_plain_cpp<int>(5, 0, -2), passes_in_plain_cpp<int>(1, INT32_MAX, 1 << 30),
                               passes_in_plain_cpp<int>(4, -1, -1), 1,
                               passes_in_plain_cpp<std::uint64_t>(0, UINT64_MAX, std::uint64_t{1} << 62),
                               passes_in_plain_cpp<int>(-2, 5, 3)));
}

}  // namespace
}  // namespace yoke::testing

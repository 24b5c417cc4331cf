// The kinds of kernel that the host rewrites, or hands to LLVM's vectoriser, for speed.

#include "passes/passes.hpp"
#include "simd/lane_plan.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(shapes);

constexpr std::int64_t item_count = 203;
constexpr std::int64_t length = 19;

template <class Body>
ir::function prepared(const Body& body) {
  const ir::trace recorded = ir::record_trace([&] { body(i64(detail::record_parameter(ir::scalar::i64))); });
  ir::launch_layout layout;
  ir::find_layout(layout, 1, {.last = {1, 1, item_count}}, recorded.arrays);
  return ir::prepare_for_host(ir::to_function(recorded, {}, layout, {}));
}

std::ptrdiff_t count_of(ir::op code, const ir::function& kernel) {
  return std::ranges::count(kernel.code, code, &ir::instruction::code);
}

TEST_P(shapes, the_sides_of_a_chain_share_their_load_and_their_stores) {
  const auto in = counting<std::uint8_t>(item_count);
  std::vector<std::uint8_t> out(2 * item_count);
  const auto put = [&](const i64& i, const i32& first, const i32& second) {
    view{out}[2 * i] = first;
    view{out}[2 * i + 1] = second;
  };
  const auto kernel = [&](auto i) {
    if_(view{in}[i] % 3 == 0, [&] { put(i, view{in}[i], 1); })
        .else_if_([&] { return view{in}[i] % 3 == 1; },
                  [&] {
                    if_(i > 99, [] { return_(); });
                    put(i, 7, view{in}[i]);
                  })
        .else_([&] { put(i, 8, 9); });
  };
  EXPECT_EQ(count_of(ir::op::load, prepared(kernel)), 1);
  EXPECT_EQ(count_of(ir::op::store, prepared(kernel)), 2);
  parallel_for(item_count, kernel);
  EXPECT_EQ(out, tabulate<std::uint8_t>(2 * item_count, [](std::int64_t k) {
              const std::int64_t i = k / 2;
              const std::array<std::int64_t, 6> pairs{i, 1, 7, i, 8, 9};
              return i % 3 == 1 && i > 99 ? 0 : pairs[static_cast<std::size_t>(i % 3 * 2 + k % 2)];
            }));
}

TEST_P(shapes, a_load_is_repeated_after_a_store_and_in_a_loop_that_stores) {
  std::vector<int> values(item_count, 1);
  const view x{values};
  parallel_for(item_count, [&](auto i) {
    if_(x[i] + i > 50, [&] { x[i] = 3; });
    for_(0, x[i], [&](auto) { x[i] *= 2; });
  });
  EXPECT_EQ(values, tabulate<int>(item_count, [](auto k) { return k >= 50 ? 24 : 2; }));
}

/// Each item compares two rows of its own with each of `centres` rows.
auto comparing(view<const float> rows, view<const int> centres, view<float> out) {
  return [=](auto i) {
    f32 total;
    for_(0, centres[i], [&](auto centre) {
      for_(3, 3 + length,
           [&](auto k) { total += (rows[i * length + k - 3] + rows[(i + 1) * length + k - 3]) * rows[centre + k]; });
    });
    out[i] = total;
  };
}

TEST_P(shapes, rows_that_are_read_again_are_staged_but_only_by_items_that_read_them) {
  // The later items have no rows, and no pass that would read them.
  constexpr std::int64_t with_rows = 150;
  const fenced_memory memory((with_rows + 1) * length * sizeof(float), fenced_memory::fence::after);
  const std::span rows = memory.as<float>();
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = static_cast<float>(k % 11);
  const auto centres = tabulate<int>(item_count, [](auto k) { return k < with_rows ? k % 4 : 0; });
  std::vector<float> out(item_count);
  const auto kernel = comparing(rows, centres, out);

  const simd::lane_plan plan = simd::plan_lanes(prepared(kernel), 256);
  ASSERT_TRUE(plan.rewritten);
  EXPECT_EQ(ir::private_bytes(*plan.rewritten), 2 * length * sizeof(float));
  parallel_for(item_count, kernel);
  EXPECT_EQ(out, tabulate<float>(item_count, [&](std::int64_t i) {
              std::int64_t total = 0;
              for (int centre = 0; centre < centres[static_cast<std::size_t>(i)]; ++centre) {
                for (std::int64_t k = 0; k < length; ++k)
                  total += ((i * length + k) % 11 + ((i + 1) * length + k) % 11) * ((centre + k + 3) % 11);
              }
              return total;
            }));
}

TEST_P(shapes, a_row_that_the_kernel_changes_is_not_staged) {
  std::vector<float> rows(item_count * length, 1);
  const auto kernel = [&](auto i) {
    for_(0, 3, [&](auto) { for_(0, length, [&](auto k) { view{rows}[i * length + k] *= 2.0F; }); });
  };
  const ir::function lowered = prepared(kernel);
  EXPECT_THAT(ir::stageable_loads(lowered, std::vector<bool>(lowered.size(), true)), IsEmpty());
  parallel_for(item_count, kernel);
  EXPECT_THAT(rows, Each(8));
}

TEST_P(shapes, interleaved_and_reversed_stores_in_place_keep_their_order) {
  auto values = counting<float>(3 * item_count);
  const view x{values};
  const auto kernel = [&](auto i) {
    std::swap(x[2 * i], x[2 * i + 1]);
    x[3 * item_count - 1 - i] = x[2 * i];
  };
  EXPECT_EQ(simd::plan_lanes(prepared(kernel), 256).lanes, 1);
  parallel_for(item_count, kernel);
  EXPECT_EQ(values, tabulate<float>(3 * item_count, [](auto k) {
              return k < 2 * item_count ? k ^ 1 : 2 * (3 * item_count - 1 - k) + 1;
            }));
}

TEST_P(shapes, a_loop_with_more_sums_than_registers_is_split_unless_they_depend_on_each_other) {
  constexpr int sums = 40;
  const auto in = counting<std::uint32_t>(item_count + length);
  std::vector<std::uint32_t> out(item_count * sums);
  for (const bool chained : {false, true}) {
    const auto step = [&](auto& all, const auto& value) {
      for (std::size_t k = 0; k < sums; ++k)
        all[k] = all[chained ? (k + 1) % sums : k] * 3U + (value ^ static_cast<std::uint32_t>(k));
    };
    const auto kernel = [&](auto i) {
      std::array<u32, sums> all;
      if_(i % 5 != 0, [&] { for_(0, length, [&](auto k) { step(all, view{in}[i + k]); }); });
      for (std::int64_t k = 0; const u32& sum : all) view{out}[k++ * item_count + i] = sum;
    };
    const simd::lane_plan plan = simd::plan_lanes(prepared(kernel), 256);
    EXPECT_EQ(plan.rewritten ? count_of(ir::op::loop_begin, *plan.rewritten) : 1, chained ? 1 : 4);
    parallel_for(item_count, kernel);
    EXPECT_EQ(out, tabulate<std::uint32_t>(item_count * sums, [&](std::int64_t at) {
                std::array<std::uint32_t, sums> all{};
                for (std::int64_t k = 0; k < length && at % item_count % 5 != 0; ++k)
                  step(all, std::uint32_t(at % item_count + k));
                return all[static_cast<std::size_t>(at / item_count)];
              }));
  }
}

}  // namespace
}  // namespace yoke::testing

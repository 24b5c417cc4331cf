// The shapes of code and of groups that a large GPU gets, and how they are tuned.

#include "accelerator/groupings.hpp"

#include "accelerator/launch_shapes.hpp"
#include "accelerator/with_simulated_gpu.hpp"
#include "passes/passes.hpp"
#include "ptx/ptx_source.hpp"

namespace yoke::testing {
namespace {

const devices::device_description card_of_132_units{.info{.type = device_type::gpu,
                                                          .units = std::vector<compute_unit>(132),
                                                          .local_memory_bytes = 48 << 10,
                                                          .largest_work_group = 1024,
                                                          .largest_work_group_extents = {1024, 1024, 64}},
                                                    .traits{},
                                                    .connect{}};

/// It never runs, so its arrays may be short.
template <class Body>
ir::function kernel_of_rows(const Body& body) {
  const ir::trace recorded = ir::record_trace([&] {
    const detail::operand row = detail::record_parameter(ir::scalar::i64);
    const detail::operand col = detail::record_parameter(ir::scalar::i64);
    body(i64(row), i64(col));
  });
  ir::launch_layout layout;
  ir::find_layout(layout, 2, {}, recorded.arrays);
  return ir::to_function(recorded, {}, layout, {});
}

ir::box box_of(std::int64_t rows, std::int64_t columns) { return {.last = {1, rows, columns}}; }

std::ptrdiff_t occurrences(const std::string& text, std::string_view part) {
  std::ptrdiff_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class gpu_shapes : public ::testing::Test {
 protected:
  static constexpr int n = 4096;

  ir::function product() {
    return kernel_of_rows([&](auto row, auto col) {
      f32 sum;
      for_(0, n, [&](auto k) { sum = fma(a[row * n + k], b[k * n + col], sum); });
      c[row * n + col] = sum;
    });
  }

  static std::string first_tiling_of(const ir::function& kernel) {
    return ptx::to_ptx(ptx::plan_threads(ir::to_tiles(kernel, ir::tilings_for(kernel, {}).at(0))));
  }

  static ir::point group_of(const ir::function& kernel, const ir::box& range) {
    return devices::launch_shapes(card_of_132_units.info, kernel, 1024)
        .commands_for(range, {0, range.items()})[0]
        .group;
  }

  buffer<float> a{1}, b{1}, c{1};
};

TEST_F(gpu_shapes, a_product_gets_the_largest_tile_that_fills_the_card_and_none_if_it_is_narrow) {
  const devices::groupings ways(card_of_132_units, product(), 1024);
  const auto tile_for = [&](const ir::box& range) {
    return ways.apply(ways.guess(range, {}), {range}, {}).value().tile;
  };
  EXPECT_THAT(tile_for(box_of(4096, 4096)), ElementsAre(128, 128, 1));
  EXPECT_THAT(tile_for(box_of(1000, 1000)), ElementsAre(64, 64, 1));
  EXPECT_THAT(tile_for(box_of(100'000, 30)), ElementsAre(32, 32, 1));
  EXPECT_THAT(tile_for(box_of(100'000, 3)), Each(0));
  EXPECT_EQ(ways.grain_for(box_of(4096, 4096), {}).step, 128 * 4096);
  EXPECT_FALSE(ways.is_worth_trying(ways.as_planned(), box_of(4096, 4096), {}));
}

TEST_F(gpu_shapes, a_products_tile_makes_sixteen_multiply_adds_for_each_load) {
  const std::string text = first_tiling_of(product());
  EXPECT_EQ(occurrences(text, "fma.rn.f32"), 512);
  EXPECT_EQ(occurrences(text, "ld.shared"), 32);
  EXPECT_EQ(occurrences(text, "bar.sync"), 1);
}

TEST_F(gpu_shapes, a_light_kernel_can_move_four_elements_at_once) {
  const std::string text =
      first_tiling_of(kernel_of_rows([&](auto row, auto col) { c[row * n + col] = a[row * n + col] + b[col]; }));
  // Newer versions of LLVM move floats as bits.
  EXPECT_EQ(occurrences(text, "ld.global.nc.v4.f32") + occurrences(text, "ld.global.nc.v4.b32"), 2);
  EXPECT_EQ(occurrences(text, "st.global.v4.f32") + occurrences(text, "st.global.v4.b32"), 1);
}

TEST_F(gpu_shapes, a_stencils_indices_take_no_arithmetic_of_64_bits) {
  const ir::function narrow = ir::narrow_integers(ir::legalize(kernel_of_rows([&](auto row, auto col) {
    const auto at = (row + 1) * n + col;
    c[at] = a[at - n] + a[at + 1];
  })));
  for (const ir::instruction& in : narrow.code) {
    if (in.type != ir::scalar::i64 || in.b == ir::none) continue;
    // This becomes a part of the access.
    EXPECT_TRUE(in.code == ir::op::add && narrow.is_constant(in.b)) << ir::to_string(narrow);
  }
}

TEST_F(gpu_shapes, only_a_comparison_that_may_be_misread_takes_extra_arithmetic) {
  const auto is_respelled = [&](const auto& formula) {
    const ir::function kernel = kernel_of_rows([&](auto, auto col) { c[col] = formula(f32(a[col]), f32(b[col])); });
    return ir::respell_misread_comparisons(kernel).size() > kernel.size();
  };
  EXPECT_TRUE(is_respelled([](f32 x, f32) { return max(0.0F, max(x, 0.0F)); }));
  EXPECT_TRUE(is_respelled([](f32 x, f32 y) { return select(abs(x) > 0.0F, x, y); }));
  EXPECT_FALSE(is_respelled([](f32 x, f32 y) { return select(abs(x) > 1e-6F, x, y); }));
  EXPECT_FALSE(is_respelled([](f32 x, f32 y) { return max(abs(x), abs(y)); }));
  EXPECT_FALSE(is_respelled([](f32 x, f32) { return min(max(x, 0.0F), 1.0F); }));
  EXPECT_FALSE(is_respelled([](f32 x, f32 y) { return max(max(x, 0.0F), max(y, 0.0F)); }));
  EXPECT_FALSE(is_respelled([&](f32, f32) {
    f32 highest = 0.0F;
    for_(0, n, [&](auto k) { highest = max(highest, f32(a[k])); });
    return highest;
  }));
  EXPECT_FALSE(is_respelled([](f32 x, f32 y) {
    while_([&] { return x < 4.0F; }, [&] { x = x * x + y; });
    return x;
  }));
}

TEST_F(gpu_shapes, a_groups_shape_follows_the_accesses_and_spans_short_rows) {
  const ir::function copy = kernel_of_rows([&](auto row, auto col) { c[row * n + col] = a[row * n + col]; });
  const ir::function transpose = kernel_of_rows([&](auto row, auto col) { c[row * n + col] = a[col * n + row]; });
  const ir::function stencil =
      kernel_of_rows([&](auto row, auto col) { c[row * n + col] = a[row * n + col] + a[(row + 1) * n + col]; });
  EXPECT_THAT(group_of(copy, box_of(n, n)), ElementsAre(256, 1, 1));
  EXPECT_THAT(group_of(transpose, box_of(n, n)), ElementsAre(8, 32, 1));
  EXPECT_THAT(group_of(stencil, box_of(n, n)), ElementsAre(64, 4, 1));
  EXPECT_THAT(group_of(stencil, box_of(1, 1 << 24)), ElementsAre(256, 1, 1));
  EXPECT_THAT(group_of(copy, box_of(1 << 22, 3)), ElementsAre(3, 64, 1));
}

TEST(tuned_groups, a_long_run_finds_the_fastest_shape_and_the_same_kernel_later_starts_with_it) {
  gpu_model model = ready_gpu();
  model.fastest_group = 512;
  simulated_gpu* const gpu = simulate(model);
  if (gpu == nullptr) return;
  buffer<float> out(1 << 20);
  // Each type of lambda is a program of its own.
  const auto fill = [&](auto /*kind*/) {
    const auto item = [&](auto i) {
      f32 x = cast<float>(i);
      for (int k = 0; k < 100; ++k) x = x * 0.5F + 1;
      out[i] = x;
    };
    parallel_for(out.size(), item, on_gpu);
    return gpu->latest_group[0];
  };
  EXPECT_EQ(fill(0), 256);
  for (int launch = 0; launch < 100; ++launch) fill(0);
  EXPECT_EQ(fill(0), 512);
  EXPECT_THAT(out.to_vector(), Each(2.0F));
  EXPECT_EQ(fill('a'), 512);
}

}  // namespace
}  // namespace yoke::testing

// Launches that are large enough for an accelerator to tile them by itself.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

class tiles : public on_every_executor {
 protected:
  /// A device with more units needs more items to be filled.
  static std::int64_t units() {
    const platform machine = discover_platform();
    return std::ssize(std::ranges::find(machine.devices, test_device(), &device_info::id)->units);
  }

  /// Whether tiled code was built for the device.
  [[nodiscard]] bool was_tiled() const {
    return std::ranges::any_of(std::filesystem::directory_iterator(listings_.path), [](const auto& file) {
      return file.path().stem().extension().string().starts_with(".tiling") && file.path().extension() != ".ir";
    });
  }

 private:
  scratch_folder listings_;
  scoped_variable dump_{"YOKE_DUMP", listings_.path};
};
INSTANTIATE_TEST_SUITE_P(on, tiles, ::testing::Values(test_device()),
                         [](const auto& test) { return test.param.substr(0, test.param.find(':')); });

TEST_P(tiles, a_ragged_product_into_a_part_of_a_matrix_keeps_each_sums_order) {
  const std::int64_t rows = 61 * units() + 4;
  constexpr std::int64_t columns = 123;
  constexpr std::int64_t passes = 77;
  const auto a = tabulate<float>(rows * passes, [](auto k) { return 1.0 / static_cast<double>(1 + k % 97); });
  const auto b = tabulate<float>(passes * columns, [](auto k) { return static_cast<double>(k % 89) / 7 - 6; });
  std::vector<float> c(static_cast<std::size_t>(rows * columns), 1);
  parallel_for(range2{range{1, rows - 1}, range{2, columns}}, [&](auto row, auto col) {
    for_(0, passes,
         [&](auto k) { view{c}[row * columns + col] += view{a}[row * passes + k] * view{b}[k * columns + col]; });
  });
  EXPECT_TRUE(was_tiled());
  EXPECT_EQ(c, tabulate<float>(rows * columns, [&](std::int64_t at) {
              const std::int64_t row = at / columns;
              const std::int64_t col = at % columns;
              float sum = 1;
              for (std::int64_t k = 0; k < passes && row > 0 && row < rows - 1 && col >= 2; ++k)
                sum += a[static_cast<std::size_t>(row * passes + k)] * b[static_cast<std::size_t>(k * columns + col)];
              return sum;
            }));
}

TEST_P(tiles, a_histogram_counts_each_item_once_and_names_the_first_that_leaves_it) {
  const std::int64_t items = 10'007 * units();
  auto keys = tabulate<int>(items, [](auto k) { return k * k % 300; });
  keys[4321] = keys[9000] = 300;
  std::vector<std::int64_t> expected(301, 5);
  for (const int key : keys) ++expected[static_cast<std::size_t>(key)];
  expected.pop_back();
  std::vector<std::int64_t> counts(300, 5);
  const auto count = [&] { parallel_for(items, [&](auto i) { atomic_add(view{counts}[view{keys}[i]], 1); }); };
  EXPECT_THAT(message_of<bounds_error>(count), HasSubstr("(at item 4321)"));
  EXPECT_TRUE(was_tiled());
  EXPECT_EQ(counts, expected);
}

TEST_P(tiles, a_small_launch_builds_only_the_plain_code) {
  buffer<int> counts(4);
  parallel_for(100, [&](auto i) { atomic_add(counts[i % 4], 1); });
  EXPECT_THAT(counts.to_vector(), Each(25));
  EXPECT_FALSE(was_tiled());
}

}  // namespace
}  // namespace yoke::testing

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(matrices);

TEST_P(matrices, a_block_changes_only_its_rectangle) {
  std::vector<int> cells = counting<int>(9 * 50 + 40);
  const view2 whole{cells, 10, 40, 50};
  const view2<const int> left = whole.block(2, 0, 6, 20);
  const view2 right = whole.block(3, 20, 6, 20);
  parallel_for(range2{right.rows(), right.cols()}, [&](auto row, auto col) { right(row, col) = -left(row, col); });
  EXPECT_EQ(cells, tabulate<int>(490, [](auto k) {
              return k / 50 >= 3 && k / 50 < 9 && k % 50 >= 20 && k % 50 < 40 ? 70 - k : k;
            }));
}

TEST_P(matrices, a_kernel_takes_any_shape_as_a_span2) {
  const kernel transpose{[](i64 row, i64 col, span2<const int> from, span2<int> to, i32 added) {
    to(col, row) = from(row, col) + added + 1000 * from.rows();
  }};
  for (const int rows : {3, 17}) {
    const std::vector<int> cells = counting<int>(static_cast<std::size_t>(rows) * 5);
    buffer<int> turned(cells.size());
    parallel_for(range2{rows, 5}, transpose(view2{cells, rows, 5}, view2{turned, 5, rows}, 7));
    EXPECT_EQ(turned.to_vector(),
              tabulate<int>(std::ssize(cells), [&](auto k) { return k % rows * 5 + k / rows + 7 + 1000L * rows; }));
  }
}

TEST(matrix, a_device_gets_only_the_rectangle) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  std::vector<float> cells(std::size_t{200} * 1000, 1);
  const view2 part = view2{cells, 200, 1000}.block(50, 300, 100, 256);
  const report done = parallel_for(range2{100, 256}, [&](auto row, auto col) { part(row, col) += 1.0F; },
                                   {.devices = "host,opencl:0", .schedule = schedule::even});
  ASSERT_EQ(done.shares.size(), 2);
  EXPECT_EQ(done.shares[1].bytes_to_device, 50 * 256 * 4);
  EXPECT_EQ(done.shares[1].bytes_from_device, 50 * 256 * 4);
  EXPECT_EQ(std::ranges::count(cells, 2.0F), 100 * 256);
}

TEST(matrix, shapes_that_do_not_fit_are_refused) {
  std::vector<int> cells(100);
  const auto refusal = [&](auto... extents) { return message_of<usage_error>([&] { view2(cells, extents...); }); };
  EXPECT_THAT(refusal(10, 10, 11), HasSubstr("need 109 elements, and there are 100"));
  EXPECT_THAT(refusal(1L << 62, 4), HasSubstr("there are 100"));
  EXPECT_THAT(refusal(2, 10, 9), HasSubstr("pitch of 9 is less than its 10 columns"));
  EXPECT_THAT(refusal(-1, 10), HasSubstr("negative"));
  const view2 square{cells, 10, 10};
  EXPECT_THAT(message_of<usage_error>([&] { std::ignore = square.block(0, 5, 1, 6); }), HasSubstr("reaches outside"));
  EXPECT_EQ(square.block(10, 10, 0, 0).elements().size(), 0);
  EXPECT_THROW(parallel_for(range2{11, 10}, [&](auto row, auto col) { square(row, col) = 1; }), bounds_error);
}

}  // namespace
}  // namespace yoke::testing

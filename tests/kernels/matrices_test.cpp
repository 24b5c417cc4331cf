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
                                   {.devices = "host," + test_device(), .schedule = schedule::even});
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

TEST_P(matrices, a_box_of_a_view3_changes_alone_and_a_kernel_takes_it_as_a_span3) {
  std::vector<int> cells(std::size_t{5} * 100);
  const view3 whole{cells, 5, 6, 10, 12, 100};
  const view3 box = whole.block(1, 2, 3, 3, 4, 5);
  parallel_for(range3{3, 4, 5}, [&](auto plane, auto row, auto col) { box(plane, row, col) = plane + 1; });
  const kernel scale{[](i64 plane, i64 row, i64 col, span3<int> v) { v(plane, row, col) *= v.cols(); }};
  parallel_for(range3{3, 4, 5}, scale(box));
  const view2 last = whole.plane(4);
  parallel_for(10, [&](auto col) { last(1, col) = -1; });
  EXPECT_EQ(cells, tabulate<int>(500, [](auto k) -> std::int64_t {
              const auto [row, col] = std::div(k % 100, std::int64_t{12});
              if (k / 100 == 4) return row == 1 && col < 10 ? -1 : 0;
              return row >= 2 && row < 6 && col >= 3 && col < 8 ? k / 100 * 5 : 0;
            }));
}

TEST_P(matrices, each_index_of_a_view3_must_be_within_its_own_extent) {
  buffer<int> cells(4 * 5 * 6);
  const view3 v{cells, 4, 5, 6};
  const auto error = [&](const range3& every_cell) {
    return message_of<bounds_error>([&] { parallel_for(every_cell, [&](auto p, auto r, auto c) { v(p, r, c) = 1; }); });
  };
  EXPECT_THAT(error({5, 1, 1}), HasSubstr("(at item (4, 0, 0))"));
  EXPECT_THAT(error({1, 6, 1}), HasSubstr("index 5 along a dimension of 5 (at item (0, 5, 0))"));
  EXPECT_THAT(error({1, 1, 7}), HasSubstr("index 6 along a dimension of 6 (at item (0, 0, 6))"));
}

TEST(volume, a_stencil_splits_and_a_device_gets_only_its_planes) {
  const std::vector<int> cells = counting<int>(std::size_t{18} * 16 * 64);
  std::vector<int> sums(std::size_t{16} * 16 * 64);
  const view3 in{cells, 18, 16, 64};
  const view3 out{sums, 16, 16, 64};
  const report done =
      parallel_for(range3{16, 16, 64}, [&](auto p, auto r, auto c) { out(p, r, c) = in(p + 2, r, c) - in(p, r, c); },
                   {.devices = "host," + test_device(), .schedule = schedule::even});
  ASSERT_EQ(done.shares.size(), 2);
  EXPECT_EQ(done.shares[1].bytes_to_device, 10 * 16 * 64 * 4);
  EXPECT_EQ(done.shares[1].bytes_from_device, 8 * 16 * 64 * 4);
  EXPECT_THAT(sums, Each(2 * 16 * 64));
}

TEST(volume, shapes_that_do_not_fit_are_refused) {
  std::vector<int> cells(100);
  const auto refusal = [&](auto... extents) { return message_of<usage_error>([&] { view3(cells, extents...); }); };
  EXPECT_THAT(refusal(5, 5, 5), HasSubstr("need 125 elements, and there are 100"));
  EXPECT_THAT(refusal(1L << 40, 1L << 40, 4), HasSubstr("there are 100"));
  EXPECT_THAT(refusal(2, 2, 5, 4, 10), HasSubstr("pitch of 4 is less than its 5 columns"));
  EXPECT_THAT(refusal(2, 2, 5, 5, 9), HasSubstr("plane pitch of 9"));
  EXPECT_THAT(refusal(2, -1, 5), HasSubstr("negative"));
  EXPECT_THAT(message_of<usage_error>([&] { std::ignore = view3(cells, 4, 5, 5).plane(4); }), HasSubstr("outside"));
}

/// What Yoke uses of a std::mdspan with std::layout_stride, which needs C++23.
template <std::size_t Rank>
struct strided_span {
  using element_type = int;
  using data_handle_type = int*;
  using reference = int&;

  static constexpr std::size_t rank() { return Rank; }
  static constexpr bool is_always_strided() { return true; }
  static int& access(int* first, std::size_t offset) { return first[offset]; }
  [[nodiscard]] strided_span accessor() const { return *this; }
  [[nodiscard]] int* data_handle() const { return data; }
  [[nodiscard]] int extent(std::size_t d) const { return extents.at(d); }
  [[nodiscard]] int stride(std::size_t d) const { return strides.at(d); }

  int* data;
  std::array<int, Rank> extents;
  std::array<int, Rank> strides;
};

TEST(mdspans, they_convert_to_views_of_their_rank_unless_their_rows_are_scattered) {
  std::vector<int> cells(24);
  const view line{strided_span<1>{cells.data(), {2}, {5}}};
  const view2 matrix{strided_span<2>{&cells[6], {2, 2}, {3, 1}}};
  const view3 box{strided_span<3>{&cells[12], {2, 2, 3}, {6, 3, 1}}};
  parallel_for(2, [&](auto i) {
    line[i] = 1;
    matrix(i, 1) = 2;
    box(i, 1, 2) = 3;
  });
  EXPECT_EQ(cells, (std::vector{1, 0, 0, 0, 0, 1, 0, 2, 0, 0, 2, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 3}));
  const strided_span<2> by_columns{cells.data(), {2, 3}, {1, 2}};
  EXPECT_THAT(message_of<usage_error>([&] { std::ignore = view2(by_columns); }), HasSubstr("std::layout_right"));
}

}  // namespace
}  // namespace yoke::testing

// Races that are certain are refused before anything runs, and kernels that only look like them are not.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

class races : public ::testing::TestWithParam<int> {
 protected:
  template <class Range, class Body>
  void expect_refused(const Range& indices, const Body& body, int line = __builtin_LINE()) {
    EXPECT_THAT(message_of<race_error>([&] { parallel_for(indices, body); }),
                AllOf(HasSubstr(at_line(line)), HasSubstr("reduction"), HasSubstr("atomic"), HasSubstr("second array")))
        << "line " << line;
    EXPECT_THAT(x_.to_vector(), Each(0));
  }

  /// And the interpreter, which sees every item, agrees.
  template <class Range, class Body>
  static void expect_accepted(const Range& indices, const Body& body, int line = __builtin_LINE()) {
    const scoped_variable check("YOKE_CHECK", "1");
    EXPECT_NO_THROW(parallel_for(indices, body)) << "line " << line;
  }

  const int side_ = GetParam();
  const int n_ = side_ * side_;
  const range2 square_{side_, side_};
  buffer<int> x_{2 * n_};
  buffer<int> y_{n_};
};

INSTANTIATE_TEST_SUITE_P(of_side, races, ::testing::Values(2, 4, 210), ::testing::PrintToStringParamName());

TEST_P(races, many_items_that_change_one_element_are_refused) {
  expect_refused(n_, [&](auto i) { x_[0] += y_[i]; });
  expect_refused(n_, [&](auto) { x_[1] += 1; });
  expect_refused(n_, [&](auto i) { x_[0] = i; });
  expect_refused(n_, [&](auto i) { x_[0] = max(x_[0], y_[i]); });
  expect_refused(n_, [&](auto i) { x_[i / 2] += 1; });
  expect_refused(n_, [&](auto i) { x_[i % side_] += 1; });
  expect_refused(n_, [&](auto i) { if_(i % 2 == 0, [&] { x_[0] += 1; }); });
  expect_refused(n_, [&](auto i) { for_(0, n_, [&](auto k) { x_[k] += y_[i]; }); });
  expect_refused(square_, [&](auto row, auto col) { x_[row] += y_[row * side_ + col]; });
  expect_refused(square_, [&](auto row, auto col) { x_[col] = y_[row * side_ + col]; });
  expect_refused(square_, [&](auto row, auto col) { x_[row + col] = row; });
}

TEST_P(races, items_that_read_what_others_write_are_refused) {
  expect_refused(range(1, n_), [&](auto i) { x_[i] += x_[i - 1]; });
  expect_refused(n_, [&](auto i) { x_[i] = x_[i + n_ - 1]; });
  expect_refused(n_, [&](auto i) { x_[i] = x_[n_ - 1 - i]; });
  expect_refused(n_, [&](auto i) { x_[i] = x_[(i + side_) % n_]; });
  expect_refused(n_, [&](auto i) { x_[i] /= x_[n_ / 3]; });
  expect_refused(n_, [&](auto i) { if_(i >= n_ / 2, [&] { x_[i] = x_[i - 1]; }); });
  expect_refused(n_, [&](auto i) { y_[i] = atomic_add(x_[0], 1) + x_[0]; });
  expect_refused(square_, [&](auto row, auto col) { x_[row * side_ + col] = x_[col * side_ + row]; });
  EXPECT_THROW(std::ignore = parallel_reduce(n_, sum, [&](auto i) { return x_[i] = x_[i + 1]; }), race_error);
}

TEST_P(races, a_launch_is_examined_again_when_its_views_move_closer) {
  const auto copy_from = [&](int offset) {
    const auto size = static_cast<std::size_t>(n_);
    const view from = x_.all().subview(static_cast<std::size_t>(offset), size);
    parallel_for(n_, [&](auto i) { x_[i] = from[i] + 1; });
  };
  copy_from(n_);
  copy_from(0);
  EXPECT_THROW(copy_from(1), race_error);
}

TEST_P(races, kernels_that_only_look_like_those_run) {
  expect_accepted(1, [&](auto i) { x_[0] += y_[i]; });
  expect_accepted(n_, [&](auto) { x_[0] = 7; });
  expect_accepted(n_, [&](auto i) { x_[i / 2] = y_[i / 2] + 1; });
  expect_accepted(n_, [&](auto i) { if_(i == 1, [&] { x_[0] += 1; }); });
  expect_accepted(n_, [&](auto i) { if_(y_[i] > 0, [&] { x_[0] = i; }); });
  expect_accepted(n_, [&](auto i) { atomic_add(x_[0], y_[i]); });
  expect_accepted(n_, [&](auto i) { x_[i] += x_[i + n_]; });
  expect_accepted(n_, [&](auto i) { x_[2 * i] += x_[2 * i + 1]; });
  expect_accepted(n_ / 2, [&](auto i) { std::swap(x_[i], x_[n_ - 1 - i]); });
  expect_accepted(range(1, n_), [&](auto i) { if_(i % 2 == 1, [&] { x_[i] = x_[i - 1] + x_[i + 1]; }); });
  expect_accepted(range(1, n_), [&](auto i) { x_[i] /= x_[0]; });
  expect_accepted(side_, [&](auto i) { for_(1, side_, [&](auto k) { x_[i * side_ + k] += x_[i * side_ + k - 1]; }); });
  expect_accepted(square_, [&](auto row, auto col) {
    if_(row < col, [&] { std::swap(x_[row * side_ + col], x_[col * side_ + row]); });
  });
}

TEST_P(races, a_race_that_is_vouched_for_runs) {
  const view meant = racy(x_);
  expect_accepted(n_, [&](auto i) { meant[0] = i + 1; });
  parallel_for(n_, [&](auto i) { meant[1] = i + 1; });
  EXPECT_THAT((std::array{x_.to_vector()[0], x_.to_vector()[1]}), Each(AllOf(::testing::Ge(1), ::testing::Le(n_))));
  EXPECT_THROW(parallel_for(n_, [&](auto i) { disjoint(x_)[0] = i; }), race_error);
}

}  // namespace
}  // namespace yoke::testing

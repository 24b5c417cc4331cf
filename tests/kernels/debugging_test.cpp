#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(debugging);

template <class Action>
std::string printed_by(const Action& action) {
  ::testing::internal::CaptureStdout();
  action();
  return ::testing::internal::GetCapturedStdout();
}

TEST_P(debugging, prints_appear_in_the_order_of_the_items) {
  const std::vector<float> values{0.5F, -2};
  const auto body = [&](auto row, auto col) {
    if_(col % 3000 == 7, [&] {
      print("({}, {}) has {:.2f} {}", row, col, view{values}[row + 1], col > 7);
      for_(0, row + 2, [&](auto k) { print(" {}", cast<std::int8_t>(k - 1)); });
      print(" {{{:#x}}} {}\n", ~std::uint64_t{0} - col, 0.1);
    });
  };
  EXPECT_EQ(printed_by([&] { parallel_for(range2{range{-1, 1}, range{5, 4000}}, body); }),
            "(-1, 7) has 0.50 false -1 {0xfffffffffffffff8} 0.1\n"
            "(-1, 3007) has 0.50 true -1 {0xfffffffffffff440} 0.1\n"
            "(0, 7) has -2.00 false -1 0 {0xfffffffffffffff8} 0.1\n"
            "(0, 3007) has -2.00 true -1 0 {0xfffffffffffff440} 0.1\n");
}

TEST_P(debugging, only_the_first_prints_are_shown) {
  EXPECT_EQ(printed_by([] { parallel_for(100'000, [](auto i) { print("{},", i); }); }),
            fmt::format("{},", fmt::join(counting<int>(1000), ",")));
}

TEST_P(debugging, teams_print_phase_by_phase_and_reductions_item_by_item) {
  const auto phases = [](auto team, auto t) {
    print("team {}:", t);
    for_(0, 2, [&](auto pass) { team.each([&](auto member) { print(" {}{}", pass, member); }); });
    print(";");
  };
  EXPECT_EQ(printed_by([&] { parallel_for(teams{2, 2}, phases); }), "team 0: 00 01 10 11;team 1: 00 01 10 11;");
  const auto value = [](auto i) {
    if_(i % 63 == 0, [&] { print("{} ", i); });
    return i;
  };
  EXPECT_EQ(printed_by([&] { EXPECT_EQ(parallel_reduce(200, sum, value), 19900); }), "0 63 126 189 ");
  const auto in_box = [&](auto row, auto col) { return value(select(col == 69 && row % 30 == 0, 63 * row, 1)); };
  EXPECT_EQ(printed_by([&] { (void)parallel_reduce(range2{70, 70}, sum, in_box); }), "0 1890 3780 ");
}

TEST_P(debugging, a_failed_assertion_ends_its_item_and_names_the_lowest) {
  std::vector<float> masses(500, 4);
  masses[321] = masses[77] = -1;
  std::vector<float> roots(masses.size());
  const auto root = [&](auto i) {
    assert_(view{masses}[i] >= 0, "a negative mass");
    return sqrt(view{masses}[i]);
  };
  const auto named = AllOf(HasSubstr(at_line(__LINE__ - 3)), HasSubstr("fails an assertion: a negative mass"));
  const auto store = [&](auto i) { view{roots}[i] = root(i); };
  EXPECT_THAT(message_of<assertion_error>([&] { parallel_for(500, store, {.check_bounds = false}); }),
              AllOf(named, HasSubstr("at item 77")));
  EXPECT_EQ(roots[76], 2);
  EXPECT_EQ(roots[77], 0);
  EXPECT_THAT(message_of<assertion_error>([&] { (void)parallel_reduce(500, sum, root); }), named);
  EXPECT_THAT(
      message_of<assertion_error>([&] { (void)parallel_reduce(5000, sum, [&](auto i) { return root(i / 10); }); }),
      AllOf(named, HasSubstr("at item 770")));
  masses[321] = masses[77] = 4;
  EXPECT_EQ(parallel_reduce(500, sum, root), 1000);
}

TEST_P(debugging, what_is_printed_before_a_fault_is_shown) {
  const auto body = [](auto team, auto t) {
    assert_(t < 5);
    team.each([&](auto member) {
      if_(t == 1 && member == 2, [] { print("here\n"); });
      assert_(t + member < 3, "too far");
    });
  };
  std::string message;
  EXPECT_EQ(printed_by([&] { message = message_of<assertion_error>([&] { parallel_for(teams{6, 3}, body); }); }),
            "here\n");
  EXPECT_THAT(message, HasSubstr("too far (at member 2 of team 1)"));
}

TEST(debug, a_kernel_that_is_traced_once_prints_in_each_launch) {
  const kernel say{[](const i64& i, const f32& x) { print("{}:{} ", i, x); }};
  const auto twice = [&] {
    parallel_for(2, say(1.5F));
    parallel_for_async(range{4, 5}, say(3.0F)).wait();
  };
  EXPECT_EQ(printed_by(twice), "0:1.5 1:1.5 4:3 ");
}

TEST(debug, a_format_that_does_not_fit_is_refused) {
  const std::string too_few = message_of<usage_error>([] { parallel_for(1, [](auto i) { print("{} {}", i); }); });
  EXPECT_THAT(too_few, AllOf(HasSubstr(at_line(__LINE__ - 1)), HasSubstr("does not fit its values")));
  EXPECT_THAT(message_of<usage_error>([] { parallel_for(1, [](auto i) { print("{:.2f}", i); }); }),
              HasSubstr("does not fit its values"));
}

TEST(debug, one_item_can_be_inspected_and_nothing_changes) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  buffer<float> values(10);
  buffer<float> results(10);
  parallel_for(10, [&](auto i) { results[i] = values[i] = i; }, {.devices = test_device()});
  const int line = __LINE__ + 2;
  const auto body = [&](auto i) {
    results[i] = exp(values[i] - 7);
    if_(results[i] > 2, [&] { values[i + 2] = 1; });
  };
  const std::string text = inspect_item(10, 7, body);
  EXPECT_THAT(text, AllOf(HasSubstr(at_line(line) + ": reads 7 from element 7 of a view of 10 floats\n"),
                          HasSubstr("  subtract(7, 7) = 0\n  exp(0) = 1\n"), HasSubstr("writes 1 to element 7"),
                          ::testing::EndsWith("passes the branch by\n")));
  EXPECT_THAT(inspect_item(10, 8, body),
              AllOf(HasSubstr("takes the branch"), HasSubstr("writes element 10 of a view of 10")));
  EXPECT_EQ(results.to_vector(), counting<float>(10));
  EXPECT_THAT(message_of<usage_error>([&] { (void)inspect_item(10, 10, body); }), HasSubstr("has no item 10"));
}

TEST(debug, inspection_follows_a_team_s_members_and_gives_up_on_an_endless_loop) {
  const auto phase = [](auto team, auto row, auto col) {
    team_array<int, 2> cells;
    team.each([&](auto member) { cells[member] = row * col; });
  };
  EXPECT_THAT(inspect_item(teams{range2{9, 9}, 2}, {3, 5}, phase),
              AllOf(HasSubstr("member 1:\n"), HasSubstr("writes 15 to element 1 of a team_array")));
  EXPECT_THAT(inspect_item(3, 1, [](auto i) { while_([&] { return i > 0; }, [] {}); }),
              ::testing::EndsWith("goes on after these 10000 lines.\n"));
}

}  // namespace
}  // namespace yoke::testing

// The operands of &&, || and select that an item does not choose.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(operands);

template <class Value>
std::string refusal_of_value(const Value& value) {
  buffer<int> results(8);
  return message_of<usage_error>([&] { parallel_for(8, [&](auto i) { results[i] = value(i); }); });
}

TEST(operand_effects, an_atomic_or_a_store_is_refused_on_either_side_with_the_line_and_the_remedy) {
  buffer<int> data(8);
  const int line = __LINE__ + 1;
  const std::string atomic = refusal_of_value([&](auto i) { return i < 2 && atomic_add(data[0], 1) < 9; });
  EXPECT_THAT(atomic, AllOf(HasSubstr(at_line(line) + ": the kernel calls an atomic in an operand of &&"),
                            HasSubstr("lambda")));
  // Nothing that it returns depends on its store.
  const auto marked = [&](const i64& i) {
    data[i] = 1;
    return i > 4;
  };
  EXPECT_THAT(refusal_of_value([&](auto i) {
                const boolean named = i < 2;
                return named || marked(i);
              }),
              HasSubstr("stores to an array in an operand of ||"));
  EXPECT_THAT(refusal_of_value([&](auto i) { return select(i < 2, marked(i), false); }),
              HasSubstr("operand of select"));
  EXPECT_THAT(refusal_of_value([&](auto i) { return select(i < 2, 0, data[i] = 5); }), HasSubstr("operand of select"));
  const bool is_enabled = data.size() == 0;
  EXPECT_THAT(refusal_of_value([&](auto) { return is_enabled && atomic_add(data[0], 1) < 9; }), HasSubstr("an atomic"));
  EXPECT_THAT(data.to_vector(), Each(0));
}

TEST(operand_effects, a_jump_is_refused_and_an_assignment_if_it_shows) {
  const auto leaving = [](const i64& i) {
    if_(i == 3, [] { return_(); });
    return i;
  };
  EXPECT_THAT(refusal_of_value([&](auto i) { return select(i < 2, leaving(i), 0); }),
              HasSubstr("return_ in an operand"));
  EXPECT_THAT(refusal_of_value([](auto i) {
                i32 count;
                const boolean both = i < 2 && ++count > 0;
                return count + both;
              }),
              HasSubstr("assigns to a variable"));
  EXPECT_THAT(refusal_of_value([](auto i) {
                random_stream numbers(1, i);
                u32 total;
                for_(0, 3, [&](auto k) { total += select(k == i, numbers.bits(), 0U); });
                return total;
              }),
              HasSubstr("draws a random number"));
  EXPECT_THAT(refusal_of_value([](auto i) {
                random_stream numbers(1, i);
                return select(i < 2, numbers.bits(), numbers.bits());
              }),
              HasSubstr("draws a random number"));
}

TEST_P(operands, a_last_draw_in_a_choice_comes_after_those_of_its_condition) {
  buffer<std::uint32_t> inside(64);
  buffer<std::uint32_t> before(64);
  parallel_for(64, [&](auto i) {
    random_stream one(7, i);
    inside[i] = select(one.bits() % 2 == 0, 0U, one.bits());
    random_stream other(7, i);
    const u32 first = other.bits();
    const u32 second = other.bits();
    before[i] = select(first % 2 == 0, 0U, second);
  });
  EXPECT_EQ(inside.to_vector(), before.to_vector());
  EXPECT_THAT(inside.to_vector(), Not(Each(0)));
}

TEST_P(operands, an_effect_on_an_earlier_line_or_in_the_condition_stays) {
  buffer<int> counts(3);
  buffer<int> out(40);
  const bool never = out.size() == 0;
  parallel_for(40, [&](auto i) {
    const boolean is_low = i < 2;
    const i32 ticket = atomic_add(counts[0], 1);
    out[i] = (is_low && ticket >= 0) + select(is_low, ticket * 0, 10) + (never && ticket >= 0);
    out[i] += select(atomic_add(counts[1], 1) >= 0, out[i] * 100, 0);
    std::ignore = atomic_add(counts[2], 1) < 0 && is_low;
  });
  EXPECT_THAT(counts.to_vector(), Each(40));
  EXPECT_EQ(out.to_vector(), tabulate<int>(40, [](auto i) { return i < 2 ? 101 : 1010; }));
}

TEST_P(operands, a_side_sees_what_its_condition_assigns_whichever_the_compiler_evaluates_first) {
  std::vector<int> found(4);
  parallel_for(4, [&](auto i) {
    i32 count = i;
    view{found}[i] = select(++count > 2, count * 10, count + 0);
  });
  EXPECT_THAT(found, ElementsAre(1, 2, 30, 40));
}

TEST_P(operands, a_lambda_runs_only_for_the_items_that_choose_it) {
  buffer<int> counts(4);
  buffer<int> out(40);
  const auto counted = [&](int which, int value) {
    return [&counts, which, value] { return atomic_add(counts[which], 1) * 0 + value; };
  };
  parallel_for(40, [&](auto i) {
    out[i] = (i < 2 && counted(0, 1)) + 2 * (i < 5 || counted(1, 0)) + select(i < 9, counted(2, 10), counted(3, 20));
  });
  EXPECT_THAT(counts.to_vector(), ElementsAre(2, 35, 9, 31));
  EXPECT_EQ(out.to_vector(), tabulate<int>(40, [](auto i) { return (i < 2) + 2 * (i < 5) + (i < 9 ? 10 : 20); }));
}

TEST_P(operands, a_helpers_branches_loops_and_loads_run_only_where_it_is_chosen) {
  const buffer next(std::vector{1, 2, -1, 0});
  const buffer starts(std::vector{0, 1 << 30, 3, -(1 << 30), 2, 1 << 30});
  const auto steps_from = [&](i32 at) {
    array<int, 2> steps;
    while_([&] { return at >= 0; }, [&] { at = next[at], steps[1] += 1; });
    return i32(steps[1]);
  };
  buffer<int> out(6);
  parallel_for(6, [&](auto i) {
    const boolean is_valid = starts[i] >= 0 && starts[i] < 4;
    out[i] = select(is_valid, steps_from(starts[i]), select(i < 3, steps_from(1), -1)) +
             100 * (is_valid && steps_from(starts[i]) > 2) + 1000 * (!is_valid || steps_from(starts[i]) > 3);
  });
  EXPECT_THAT(out.to_vector(), ElementsAre(103, 1002, 1104, 999, 1, 999));
}

TEST_P(operands, a_load_ahead_of_its_condition_is_out_of_bounds_only_if_it_is_used) {
  const buffer data(std::vector{5, 6, 7});
  const buffer places(std::vector{0, 9, 2, 9});
  buffer<int> out(4);
  const auto keeping_up_to = [&](int last) {
    parallel_for(4, [&](auto i) {
      const i32 early = data[places[i]] * 2;
      boolean is_kept = places[i] < 3;
      if_(i > last, [&] { is_kept = true; });
      out[i] = select(is_kept, early, -1);
    });
  };
  keeping_up_to(3);
  EXPECT_THAT(out.to_vector(), ElementsAre(10, -1, 14, -1));
  EXPECT_THAT(message_of<bounds_error>([&] { keeping_up_to(1); }),
              HasSubstr("element 9 of a view of 3 ints (at item 3)"));
}

}  // namespace
}  // namespace yoke::testing

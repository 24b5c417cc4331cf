#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(teamwork);

TEST_P(teamwork, transposes_through_a_shared_tile) {
  constexpr int n = 64;
  const auto values = counting<float>(std::size_t{n} * n);
  std::vector<float> turned(values.size());
  const view in{values};
  const view out{turned};
  parallel_for(teams{range2{n / 32, n / 32}, range2{32, 32}}, [&](auto team, auto tr, auto tc) {
    team_array<float, std::size_t{32} * 33> tile;
    team.each([&](auto r, auto c) { tile[r * 33 + c] = in[(tr * 32 + r) * n + tc * 32 + c]; });
    team.each([&](auto r, auto c) { out[(tc * 32 + r) * n + tr * 32 + c] = tile[c * 33 + r]; });
  });
  EXPECT_EQ(turned, tabulate<float>(std::ssize(values), [](auto k) { return k % n * n + k / n; }));
}

TEST_P(teamwork, members_keep_their_values_through_a_loop_that_each_team_ends_when_it_likes) {
  constexpr int members = 3 * 2 * 5;
  buffer<int> found(4 * members);
  parallel_for(teams{range{-1, 3}, range3{3, 2, 5}}, [&](auto team, auto t) {
    team_array<int, members> passed;
    per_member<int> own = t;
    per_member<vec<int, 2>> step = vec<int, 2>(100, 1);
    team.each([&](auto p, auto r, auto c) { step.y *= (p * 2 + r) * 5 + c; });
    team.each([&](auto, auto, auto) { own += step.x * step.y; });
    for_(0, t + 1, [&](auto) {
      team.each([&](auto, auto, auto) { passed[team.member_number()] = own; });
      team.each([&](auto, auto, auto) { own = passed[(team.member_number() + 1) % members]; });
    });
    team.each([&](auto, auto, auto) { found[(t + 1) * members + team.member_number()] = own; });
  });
  EXPECT_EQ(found.to_vector(), tabulate<int>(std::int64_t{4} * members, [](auto k) {
              return k / members - 1 + (k + k / members) % members * 100;
            }));
}

TEST_P(teamwork, reduce_and_scan_in_the_order_of_the_members) {
  constexpr std::int64_t members = 70;
  const auto values = tabulate<std::int32_t>(2 * members, [](auto k) { return (k * 37 % 101) * 20'000'000; });
  std::vector<std::int64_t> totals(4);
  std::vector<std::int32_t> highest(values.size());
  std::vector<std::int32_t> before(values.size());
  const reduction latest_odd{0, [](auto a, auto b) { return select(b % 2 != 0, b, a); }};
  parallel_for(teams{2, members}, [&](auto team, auto t) {
    const auto value = [&](auto member) { return view{values}[t * members + member]; };
    view{totals}[t] = team.reduce(sum, value);
    view{totals}[2 + t] = team.reduce(latest_odd, [&](auto member) { return member + t; });
    per_member<std::int32_t> most;
    per_member<std::int32_t> count = 2;
    team.each([&](auto member) { most = value(member); });
    team.inclusive_scan(most, max);
    const i32 all = team.exclusive_scan(count, sum);
    team.each([&](auto member) {
      view{highest}[t * members + member] = most;
      view{before}[t * members + member] = count + all;
    });
  });
  const auto middle = values.begin() + members;
  EXPECT_THAT(totals, ElementsAre(std::accumulate(values.begin(), middle, 0L),
                                  std::accumulate(middle, values.end(), 0L), 69, 69));
  EXPECT_EQ(highest, tabulate<std::int32_t>(2 * members, [&](auto k) {
              return *std::max_element(values.begin() + k / members * members, values.begin() + k + 1);
            }));
  EXPECT_EQ(before, tabulate<std::int32_t>(2 * members, [](auto k) { return 2 * (k % members + members); }));
}

TEST_P(teamwork, a_histogram_accumulates_in_each_team_first) {
  const auto values = tabulate<int>(600, [](auto k) { return k * k % 5; });
  std::vector<int> counts(5);
  std::vector<float> lowest(3);
  parallel_for(teams{3, 200}, [&](auto team, auto t) {
    team_array<int, 5> own;
    team_array<vec<float, 2>, 1> ends;
    team.each([&](auto member) {
      atomic_add(own[view{values}[t * 200 + member]], 1);
      atomic_min(ends[0].y, t - member);
    });
    team.each([&](auto member) { if_(member < 5, [&] { atomic_add(view{counts}[member], own[member]); }); });
    view{lowest}[t] = ends[0].y;
  });
  EXPECT_THAT(counts, ElementsAre(120, 240, 0, 0, 240));
  EXPECT_THAT(lowest, ElementsAre(-199, -198, -197));
}

TEST_P(teamwork, what_no_member_has_written_is_zero_in_every_team) {
  buffer<int> found(6 * 16);
  parallel_for(teams{6, 16}, [&](auto team, auto t) {
    team_array<int, 17> with_gap;
    team_array<int, 16> in_some;
    team.each([&](auto member) { with_gap[member] = 1; });
    if_(t % 2 == 0, [&] { team.each([&](auto member) { in_some[member] = 10; }); });
    team.each([&](auto member) { found[t * 16 + member] = with_gap[member + 1] + in_some[15 - member]; });
    with_gap[16] = 100;
  });
  EXPECT_EQ(found.to_vector(),
            tabulate<int>(96, [](auto k) { return (k % 16 == 15 ? 0 : 1) + (k / 16 % 2 == 0 ? 10 : 0); }));
}

TEST_P(teamwork, members_have_private_arrays_of_any_size) {
  const std::vector<int> places = tabulate<int>(256, [](auto k) { return k % 3; });
  std::vector<int> found(256);
  const auto keep_in = [&]<std::size_t Size>(std::int64_t members) {
    parallel_for(teams{1, members}, [&](auto team, auto) {
      team.each([&](auto member) {
        array<int, Size> own;
        own[view{places}[member]] = member;
        view{found}[member] += own[1];
      });
    });
  };
  keep_in.template operator()<3>(48);
  keep_in.template operator()<8400>(256);
  EXPECT_EQ(found, tabulate<int>(256, [](auto k) { return k % 3 != 1 ? 0 : k < 48 ? 2 * k : k; }));
}

TEST_P(teamwork, all_members_see_one_value_of_what_other_teams_are_changing) {
  std::vector<int> bound(1);
  std::vector<int> spreads(40);
  parallel_for(teams{40, 24}, [&](auto team, auto t) {
    const i32 seen = racy(view{bound})[0];
    const auto own = [&](auto) { return seen; };
    team.each([&](auto) { atomic_add(racy(view{bound})[0], 1); });
    view{spreads}[t] = team.reduce(max, own) - team.reduce(min, own);
  });
  EXPECT_THAT(spreads, Each(0));
  EXPECT_EQ(bound[0], 40 * 24);
}

TEST(team, reductions_share_their_memory_and_refuse_an_operator_that_is_none) {
  std::vector<double> total(1);
  const scoped_variable check("YOKE_CHECK", "1");
  parallel_for(teams{1, 1024}, [&](auto team, auto t) {
    const reduction plus{0.0, [&](auto a, auto b) { return a + b + t; }};
    if_(t == 0, [&] { view{total}[0] = team.reduce(plus, [](auto) { return 0.5; }); });
    for (int k = 0; k < 70; ++k) view{total}[0] += team.reduce(sum, [](auto) { return 1.0; });
  });
  EXPECT_EQ(total[0], 70.5 * 1024);
  const auto squares = [](auto team, auto) {
    (void)team.reduce(reduction{0, [](auto a, auto b) { return a + b * b; }}, [](auto member) { return member; });
  };
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(teams{1, 9}, squares); }), HasSubstr("must be associative"));
}

TEST_P(teamwork, a_team_with_more_members_and_memory_than_a_device_has_still_runs) {
  constexpr std::int64_t members = 5000;
  buffer<std::int64_t> found(2 * members);
  parallel_for(teams{2, members}, [&](auto team, auto t) {
    team_array<std::int64_t, 40'000> large;
    team.each([&](auto member) { large[8 * member] = member + t; });
    team.each(
        [&](auto member) { found[t * members + member] = large[8 * (members - 1 - member)] + large[member | 1]; });
  });
  EXPECT_EQ(found.to_vector(),
            tabulate<std::int64_t>(2 * members, [](auto k) { return members - 1 - k % members + k / members; }));
}

TEST_P(teamwork, an_index_outside_a_team_array_names_the_member_and_ends_only_its_team) {
  std::vector<int> places(std::size_t{3} * 40);
  places[40 + 21] = 8;
  places[40 + 30] = -1;
  std::vector<int> ended(3);
  const std::string message = message_of<bounds_error>([&] {
    parallel_for(teams{3, 40}, [&](auto team, auto t) {
      team_array<int, 8> counts;
      team.each([&](auto member) { atomic_add(counts[view{places}[t * 40 + member]], 1); });
      view{ended}[t] = counts[0];
    });
  });
  EXPECT_THAT(message, AllOf(HasSubstr("element 8 of a team_array of 8 ints"), HasSubstr("member 21 of team 1")));
  EXPECT_THAT(ended, ElementsAre(40, 0, ::testing::AnyOf(40, 0)));
}

TEST(team, devices_share_the_teams_and_get_only_their_regions) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  std::vector<int> values = counting<int>(6400);
  const auto reverse = [&](auto team, auto t) {
    team_array<int, 64> tile;
    team.each([&](auto member) { tile[63 - member] = view{values}[t * 64 + member]; });
    team.each([&](auto member) { view{values}[t * 64 + member] = tile[member]; });
  };
  const report done =
      parallel_for(teams{100, 64}, reverse, {.devices = "host," + test_device(), .schedule = schedule::even});
  EXPECT_EQ(shares_of(done), "host=50 " + test_device() + "=50");
  EXPECT_EQ(done.shares.at(1).bytes_to_device, 3200 * sizeof(int));
  EXPECT_EQ(values, tabulate<int>(6400, [](auto k) { return k ^ 63; }));
  parallel_for_async(teams{100, 64}, reverse).wait();
  EXPECT_EQ(values, counting<int>(6400));
  EXPECT_THAT(opencl_c(teams{100, 64}, reverse), AllOf(HasSubstr("__local int"), HasSubstr("barrier(")));
}

template <class Error = usage_error, class Body>
std::string refusal_of_team(const Body& body) {
  return message_of<Error>([&] { parallel_for(teams{2, 16}, [&](const team<1>& all, const i64&) { body(all); }); });
}

TEST(team, what_would_part_the_members_at_a_barrier_is_refused) {
  const std::string nested = refusal_of_team([](auto team) { team.each([&](auto) { team.each([](auto) {}); }); });
  EXPECT_THAT(nested, AllOf(HasSubstr(at_line(__LINE__ - 1)), HasSubstr("calls each inside the each")));
  EXPECT_THAT(
      refusal_of_team([](auto team) {
        team.each([&](auto member) { if_(member < 4, [&] { (void)team.reduce(sum, [](auto) { return 1; }); }); });
      }),
      HasSubstr("under a member's condition"));
  EXPECT_THAT(refusal_of_team([](auto team) { team.each([](auto member) { if_(member > 3, [] { return_(); }); }); }),
              HasSubstr("would miss the team's barrier"));
  EXPECT_THAT(refusal_of_team([](auto team) { for_(0, 3, [&](auto) { team.each([](auto) { break_(); }); }); }),
              HasSubstr("would miss the team's barrier"));
}

TEST(team, variables_and_arrays_in_the_wrong_place_are_refused) {
  EXPECT_THAT(refusal_of_team([](auto team) {
                i64 total;
                team.each([&](auto member) { total += member; });
              }),
              HasSubstr("a variable of the whole team"));
  EXPECT_THAT(refusal_of_team([](auto) {
                const per_member<int> own;
                if_(own > 0, [] {});
              }),
              HasSubstr("per_member outside each"));
  EXPECT_THAT(refusal_of_team([](auto team) { team.each([](auto) { const team_array<int, 4> late; }); }),
              HasSubstr("team_array inside each"));
  EXPECT_THAT(refusal_of_team([](auto) { const team_array<double, 100'000> vast; }),
              HasSubstr("more than 524288 bytes"));
  EXPECT_THAT(message_of<usage_error>([] { parallel_for(3, [](auto) { const team_array<int, 4> alone; }); }),
              HasSubstr("has no teams"));
  EXPECT_THAT(message_of<usage_error>([] { parallel_for(teams{1, 0}, [](auto, auto) {}); }), HasSubstr("no members"));
  EXPECT_THAT(message_of<usage_error>([] { parallel_for(teams{1, range{1, 5}}, [](auto, auto) {}); }),
              HasSubstr("do not start at 0"));
}

TEST(team, a_race_within_a_phase_is_refused_if_it_is_certain_and_otherwise_found_by_the_check) {
  EXPECT_THAT(refusal_of_team<race_error>([](auto team) {
                team_array<int, 17> cells;
                team.each([&](auto member) { cells[member] = cells[member + 1] + member; });
              }),
              AllOf(HasSubstr("of a team_array"), HasSubstr("in a later each")));
  const std::vector<int> places = tabulate<int>(16, [](auto k) { return k == 9 ? 4 : k; });
  const scoped_variable check("YOKE_CHECK", "1");
  EXPECT_THAT(refusal_of_team<race_error>([&](auto team) {
                team_array<int, 16> cells;
                team.each([&](auto member) { cells[view{places}[member]] = member; });
              }),
              AllOf(HasSubstr("member 9 of team 0 writes element 4"), HasSubstr("member 4 of team 0")));
}

}  // namespace
}  // namespace yoke::testing

// Accesses out of bounds: refused where that is certain, and otherwise caught as they happen.

#include <pthread.h>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

YOKE_SUITE_ON_EVERY_EXECUTOR(guards);

template <class Index>
std::string refusal_of_index(const Index& index) {
  const buffer<int> in(1000);
  buffer<int> out(1000);
  const std::string message =
      message_of<bounds_error>([&] { parallel_for(1000, [&](auto i) { out[i] = 1 + in[index(i)]; }); });
  EXPECT_THAT(out.to_vector(), Each(0));
  return message;
}

TEST(certain_faults, are_refused_before_anything_runs_with_the_lowest_item) {
  const auto names = [](int element, int item) {
    return HasSubstr("element " + std::to_string(element) + " of a view of 1000 ints (at item " + std::to_string(item) +
                     ")");
  };
  EXPECT_THAT(refusal_of_index([](auto i) { return i + 10; }), names(1000, 990));
  EXPECT_THAT(refusal_of_index([](auto i) { return i / 3 + 700; }), names(1000, 900));
  EXPECT_THAT(refusal_of_index([](auto i) { return i % 4 * 500; }), names(1000, 2));
  EXPECT_THAT(refusal_of_index([](auto i) { return i * i; }), names(1024, 32));
  EXPECT_THAT(refusal_of_index([](auto i) { return (i - 1) % 1000; }), names(-1, 0));
  EXPECT_THAT(refusal_of_index([](auto i) { return cast<int>(i * 1.5F); }), names(1000, 667));
  EXPECT_THAT(refusal_of_index([](auto i) { return cast<std::uint32_t>(i) - 1; }), HasSubstr("element 4294967295"));
}

TEST(certain_faults, a_column_must_be_within_its_row_in_every_row) {
  buffer<int> cells(40);
  const view2 matrix{cells, 4, 8, 10};
  const auto fill = [&](int shift) {
    parallel_for(range2{3, 8}, [&](auto row, auto col) { matrix(row + 1, col + shift) = 1; });
  };
  EXPECT_THAT(message_of<bounds_error>([&] { fill(1); }),
              HasSubstr("writes column 8 of a view2 of 8 columns (at item (0, 7))"));
  EXPECT_THAT(message_of<bounds_error>([&] { fill(-1); }), HasSubstr("column -1 of"));
  EXPECT_THAT(cells.to_vector(), Each(0));
}

TEST(proved_accesses, get_no_guard_and_others_do) {
  const buffer<std::uint8_t> bytes(100);
  const buffer<int> numbers(100);
  buffer<int> out(256);
  const view2 matrix{numbers, 10, 9, 10};
  const auto is_guarded = [&](const auto& value) {
    return opencl_c(range(0, 100), [&](auto i) { out[i] = value(i); }).find("atomic") != std::string::npos;
  };
  EXPECT_FALSE(
      is_guarded([&](auto i) { return numbers[(i + 99) % 100] + numbers[i / 2 + 50] + matrix(i / 10, i % 9); }));
  EXPECT_FALSE(is_guarded([&](auto i) { return table<int>(counting(256, 0))[bytes[i]] + numbers[numbers[i] & 63]; }));
  EXPECT_FALSE(
      is_guarded([&](auto i) { return numbers[clamp(numbers[i], 0, 99)] + select(i > 0, numbers[u32(i) - 1], 0); }));
  EXPECT_TRUE(is_guarded([&](auto i) { return numbers[bytes[i]]; }));
  EXPECT_TRUE(is_guarded([&](auto i) { return matrix(0, bytes[i] % 10); }));
}

/// 0, 1, 2, ... but for three places far outside any array, and one just past `count`.
buffer<std::int64_t> with_bad_places(std::int64_t count) {
  std::vector places = counting<std::int64_t>(static_cast<std::size_t>(count));
  places[701] = count;
  places[702] = -1;
  places[1500] = std::int64_t{1} << 32;
  places.back() = INT64_MIN;
  return buffer(places);
}

bool is_bad_place(std::int64_t i) { return i == 701 || i == 702 || i == 1500 || i == 4999; }

TEST_P(guards, an_item_ends_at_its_bad_access_the_others_run_and_the_lowest_is_named) {
  const buffer<std::int64_t> places = with_bad_places(5000);
  const fenced_memory fenced(5000 * sizeof(int), fenced_memory::fence::after);
  const view ones{fenced.as<int>()};
  std::ranges::fill(fenced.as<int>(), 1);
  std::vector<int> begun(5000, -1);
  std::vector<int> ended(5000, -1);
  report outcome;
  const int line = __LINE__ + 3;
  const auto gather = [&](auto i) {
    view{begun}[i] = 1;
    view{ended}[i] = ones[places[i]];
  };
  EXPECT_EQ(message_of<bounds_error>([&] { parallel_for(5000, gather, {.report_to = &outcome}); }),
            at_line(line) +
                ": the kernel reads element 5000 of a view of 5000 ints (at item 701).\n"
                "Guard the read with yoke::if_, or shorten the range.");
  EXPECT_THAT(begun, Each(1));
  EXPECT_EQ(ended, tabulate<int>(5000, [](auto i) { return is_bad_place(i) ? -1 : 1; }));
  EXPECT_THAT(outcome.failures, IsEmpty());
  EXPECT_NO_THROW(parallel_for(700, gather));
}

TEST_P(guards, an_update_happens_once_before_a_bad_store_and_a_bad_atomic_not_at_all) {
  const buffer<std::int64_t> places = with_bad_places(5000);
  buffer<int> visits(5000);
  std::vector<int> around(7000);
  const view inner = disjoint(view{around}.subview(1000, 5000));
  const auto scatter = [&](auto i) {
    visits[i] += 1;
    inner[places[i]] = 1;
    visits[i] += 10;
  };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(5000, scatter); }), HasSubstr("writes element 5000"));
  EXPECT_EQ(visits.to_vector(), tabulate<int>(5000, [](auto i) { return is_bad_place(i) ? 1 : 11; }));
  const auto count = [&](auto i) { atomic_add(inner[places[i]], 1); };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for_async(range(702, 5000), count).wait(); }),
              HasSubstr("element -1 of a view of 5000 ints (at item 702)"));
  EXPECT_EQ(around, tabulate<int>(7000, [](auto k) {
              return k < 1000 || k >= 6000 || is_bad_place(k - 1000) ? 0 : k < 1702 ? 1 : 2;
            }));
}

TEST_P(guards, a_search_that_runs_off_its_array_ends) {
  buffer<int> visits(64);
  const buffer<int> zeros(100);
  const auto search = [&](auto i) {
    i64 k = i;
    while_([] { return true; },
           [&] {
             visits[i] += 1;
             if_(zeros[k++] == 1, [] { break_(); });
           });
  };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(64, search); }),
              HasSubstr("element 100 of a view of 100 ints (at item 0)"));
  EXPECT_EQ(visits.to_vector(), tabulate<int>(64, [](auto i) { return 101 - i; }));
}

TEST_P(guards, hold_for_columns_private_arrays_and_empty_views) {
  const buffer picks(std::vector{0, 1, 2, 3, 4, 5});
  buffer<int> cells(3 * 6);
  const view2 matrix{cells, 3, 4, 6};
  const auto fill = [&](auto row, auto col) { matrix(row, picks[col + row]) = 1; };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(range2{3, 4}, fill); }),
              HasSubstr("writes column 4 of a view2 of 4 columns (at item (1, 3))"));
  EXPECT_THAT(cells.to_vector(), ElementsAre(1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0));
  const auto own = [&](auto i) { cells[i] = array<int, 4>{1, 2, 3, 4}[picks[i]]; };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(6, own); }),
              HasSubstr("element 4 of a yoke::array of 4 ints (at item 4)"));
  const auto of_nothing = [&](auto i) { cells[i] = view<int>()[picks[i]]; };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(6, of_nothing); }),
              HasSubstr("element 0 of a view of 0 ints"));
}

TEST_P(guards, a_reduction_and_a_selection_name_the_users_item) {
  const buffer<std::int64_t> places = with_bad_places(5000);
  const buffer<int> data(5000);
  buffer<int> visits(5000);
  const auto total = [&](const auto& items, const auto& value) {
    return message_of<bounds_error>([&] { return parallel_reduce(items, sum, value); });
  };
  EXPECT_THAT(total(range(703, 5000), [&](auto i) { return data[places[i]]; }),
              HasSubstr("element 4294967296 of a view of 5000 ints (at item 1500)"));
  EXPECT_THAT(total(range2(50, 100),
                    [&](auto row, auto col) { return (visits[row * 100 + col] += 1) + data[places[row * 100 + col]]; }),
              HasSubstr("(at item (7, 1))"));
  EXPECT_THAT(visits.to_vector(), Each(::testing::Le(1)));
  buffer<std::int64_t> kept(5000);
  EXPECT_THAT(message_of<bounds_error>([&] { copy_if(places, kept, [&](auto at) { return data[at] == 0; }); }),
              HasSubstr("(at item 701)"));
}

TEST(unguarded_launches, run_as_guarded_ones_and_are_still_refused_where_that_is_certain) {
  const buffer places(std::vector{2, 0, 1});
  buffer<int> out(3);
  const scratch_folder listings;
  const scoped_variable dump("YOKE_DUMP", listings.path);
  const auto gather = [&](auto i) { out[i] = places[places[i]]; };
  parallel_for(3, gather, {.devices = "host", .check_bounds = false});
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 2, 0));
  EXPECT_THAT(run_command("cat " + quoted(listings.path) + "/*.ir").output,
              AllOf(HasSubstr("load"), Not(HasSubstr("atomic"))));
  EXPECT_THROW(parallel_for(4, gather, {.check_bounds = false}), bounds_error);
}

TEST(private_arrays, of_the_largest_size_need_no_large_stack) {
  std::vector<int> results(64);
  auto launch = [&] {
    parallel_for(64,
                 [&](auto i) {
                   array<int, 16384> own;
                   for_(0, 16384, [&](auto k) { own[k] = k + i; });
                   view{results}[i] = own[i * 255];
                 },
                 {.devices = "host"});
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  pthread_t thread{};
  const auto run = [](void* work) -> void* {
    (*static_cast<decltype(launch)*>(work))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &launch), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_EQ(results, tabulate<int>(64, [](auto i) { return i * 256; }));
}

}  // namespace
}  // namespace yoke::testing

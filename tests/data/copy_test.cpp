// yoke::fill and yoke::copy.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

std::int64_t traffic_of(const report& done) {
  std::int64_t bytes = done.bytes_from_others;
  for (const share& part : done.shares) bytes += part.bytes_to_device + part.bytes_from_device;
  return bytes;
}

TEST(copies, each_part_is_copied_and_filled_on_the_device_that_holds_it) {
  buffer<int> from(3072);
  buffer<int> to(3072);
  const report placed = parallel_for(from.size(), [&](const i64& i) { from[i] = i32(i); },
                                     {.devices = "all", .schedule = schedule::even});
  ASSERT_EQ(placed.shares.size(), 3U);
  for (const report& done : {yoke::copy(from, to), yoke::fill(from, 7)}) {
    EXPECT_EQ(shares_of(done), shares_of(placed));
    EXPECT_EQ(traffic_of(done), 0);
  }
  EXPECT_EQ(to.to_vector(), counting<int>(3072));
  EXPECT_THAT(from.to_vector(), Each(7));
}

TEST(copies, overlapping_elements_get_the_old_values_without_leaving_their_device) {
  buffer<int> values(counting<int>(1000));
  yoke::fill(values.all().subview(0, 1), -1, {.devices = "opencl:1"});
  yoke::copy(values, values, {.devices = "opencl:1"});
  const report done = yoke::copy(values.all().subview(0, 999), values.all().subview(1, 999));
  EXPECT_EQ(shares_of(done), "opencl:1=999");
  EXPECT_EQ(traffic_of(done), 0);
  EXPECT_EQ(values.to_vector(), tabulate<int>(1000, [](auto k) { return k < 2 ? -1 : k - 1; }));
}

TEST(copies, the_gaps_of_blocks_and_fields_keep_their_values) {
  struct cell {
    int kept, changed;
  };
  for (const char* devices : {"host", "opencl:0"}) {
    buffer<int> grid(12);
    const view2<int> matrix{grid, 3, 4};
    const std::vector<int> corner{1, 2, 3, 4};
    yoke::fill(matrix.block(0, 0, 2, 3), 9, {.devices = devices});
    yoke::copy(corner, matrix.block(1, 2, 2, 2), {.devices = devices});
    EXPECT_THAT(grid.to_vector(), ElementsAre(9, 9, 9, 0, 9, 9, 1, 2, 0, 0, 3, 4));

    std::vector<cell> cells(4, {5, 6});
    yoke::copy(corner, view{cells}.field(&cell::changed), {.devices = devices});
    EXPECT_EQ(cells[3].kept, 5);
    EXPECT_EQ(cells[3].changed, 4);
  }
}

TEST(copies, elements_may_have_any_size) {
  const auto expect_filled_and_copied = [](const auto& value) {
    using element = std::remove_cvref_t<decltype(value)>;
    buffer<element> filled(5);
    std::vector<element> copied(5);
    yoke::fill(filled.all().subview(1, 3), value);
    yoke::copy(filled, copied);
    EXPECT_EQ(copied, (std::vector<element>{{}, value, value, value, {}}));
  };
  expect_filled_and_copied(std::array<char, 3>{1, 2, 3});
  expect_filled_and_copied(std::array<double, 20>{1, 2, -0.5});
}

TEST(copies, they_follow_asynchronous_launches_and_report_progress_in_elements) {
  buffer<int> from(1000);
  buffer<int> to(1000);
  const event first = parallel_for_async(from.size(), [&](const i64& i) { from[i] = 3; }, {.devices = "opencl:0"});
  std::pair<std::int64_t, std::int64_t> latest;
  yoke::copy(from, to, {.progress = [&](std::int64_t done, std::int64_t total) { latest = {done, total}; }});
  EXPECT_THAT(latest, ::testing::Pair(1000, 1000));
  EXPECT_THAT(to.to_vector(), Each(3));
}

TEST(copies, different_sizes_lent_elements_and_freed_ones_are_refused) {
  buffer<int> six(6);
  buffer<int> five(5);
  const std::string unequal = message_of<usage_error>([&] { yoke::copy(six, five); });
  EXPECT_THAT(unequal, AllOf(HasSubstr(at_line(__LINE__ - 1)), HasSubstr("a source of 6 elements and a target of 5")));
  EXPECT_THAT(message_of<usage_error>([&] { yoke::copy(view2{six, 2, 3}, view2{six, 3, 2}); }),
              HasSubstr("a source of 2 by 3 elements and a target of 3 by 2"));
  const auto lent = six.read_span();
  EXPECT_THAT(message_of<usage_error>([&] { yoke::fill(six, 1); }), HasSubstr("still holds"));
  const view<int> stale = five;
  five = {};
  EXPECT_THAT(message_of<usage_error>([&] { yoke::fill(stale, 1); }), HasSubstr("elements are gone"));
  EXPECT_THAT(yoke::fill(five, 1).shares, IsEmpty());
}

}  // namespace
}  // namespace yoke::testing

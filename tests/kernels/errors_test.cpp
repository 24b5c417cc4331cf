// Each mistake in a kernel gets a message with its line, its cause and a remedy.

#include <functional>
#include <optional>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

template <class Error, class Body>
std::string launch_error(const Body& body, std::int64_t count = 10) {
  return message_of<Error>([&] { parallel_for(count, body); });
}

YOKE_SUITE_ON_EVERY_EXECUTOR(bounds);

TEST_P(bounds, an_unguarded_affine_read_past_the_end_is_refused_before_anything_runs) {
  const buffer<float> in(1000);
  buffer<float> out(1000);
  const int line = __LINE__ + 1;
  const auto blur = [&](auto i) { out[i] = in[i + 1] + 1; };
  EXPECT_EQ(message_of<bounds_error>([&] { parallel_for(1000, blur, {.name = "blur"}); }),
            at_line(line) +
                ": kernel \"blur\" reads element 1000 of a view of 1000 floats (at item 999).\n"
                "Guard the read with yoke::if_, or shorten the range.");
  EXPECT_THAT(out.to_vector(), Each(0));
}

TEST_P(bounds, so_is_a_write_before_the_start_and_one_in_a_counted_loop) {
  buffer<int> out(100);
  EXPECT_THAT(launch_error<bounds_error>([&](auto i) { out[i - 1] = 1; }), HasSubstr("writes element -1 of"));
  EXPECT_THAT(launch_error<bounds_error>([&](auto i) { for_(0, 11, [&](auto k) { out[10 * i + k] = 1; }); }),
              HasSubstr("writes element 100 of a view of 100 ints (at item 9)"));
  const auto grid = [&](auto row, auto col) { out[row * 10 + col] = 1; };
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(range2{11, 10}, grid); }), HasSubstr("(at item (10, 0))"));
  EXPECT_THAT(out.to_vector(), Each(0));
}

TEST_P(bounds, a_launch_that_passed_is_checked_again_when_its_array_or_its_offset_changes) {
  const auto fill = [](buffer<int>& out, int offset) { parallel_for(10, [&](auto i) { out[i + offset] = 1; }); };
  buffer<int> enough(12);
  buffer<int> too_short(9);
  for (const int offset : {0, 1, 2}) fill(enough, offset);
  EXPECT_THROW(fill(enough, 3), bounds_error);
  EXPECT_THROW(fill(too_short, 0), bounds_error);
}

class checked : public ::testing::Test {
  scoped_variable check_{"YOKE_CHECK", "1"};
};

TEST_F(checked, items_that_race_through_their_data_are_named) {
  const buffer places(std::vector{0, 0, 1, 2, 3, 4, 5, 6, 7, 8});
  buffer<int> data(11);
  const int line = __LINE__ + 1;
  const std::string both_write = launch_error<race_error>([&](auto i) { data[places[i]] = i; });
  EXPECT_THAT(both_write,
              HasSubstr(at_line(line) + ": the kernel has a race: item 1 writes element 0 of a view of 11 ints, which "
                                        "item 0 writes"));
  EXPECT_THAT(launch_error<race_error>([&](auto i) { data[i] = data[places[i] + 1]; }),
              HasSubstr("which item 0 reads"));
  EXPECT_THAT(launch_error<race_error>([&](auto i) { data[i] = data[places[i]]; }),
              HasSubstr("item 1 reads element 0"));
}

TEST_F(checked, a_false_claim_of_disjointness_and_a_race_through_another_view_are_found) {
  const buffer places(counting(10, 0));
  buffer<int> data(11);
  EXPECT_THAT(launch_error<race_error>([&](auto i) { disjoint(data)[places[i] % 9] = i; }), HasSubstr("item 9 writes"));
  const auto shifted = data.all().subview(1, 10);
  EXPECT_THAT(launch_error<race_error>([&](auto i) { shifted[i] = data[places[i]]; }), HasSubstr("has a race"));
}

TEST_F(checked, a_kernel_is_traced_again_in_every_launch) {
  buffer<int> out(10);
  int counter = 0;
  int step = 0;
  const auto counting_up = [&](auto i) { out[i] = counter += step; };
  parallel_for(10, counting_up);
  step = 1;
  EXPECT_THAT(launch_error<usage_error>(counting_up), HasSubstr("traced again"));
}

TEST(misuse, a_value_that_escapes_its_block_is_refused) {
  buffer<int> out(10);
  EXPECT_THAT(launch_error<usage_error>([&](auto i) {
                std::optional<i32> leaked;
                if_(i > 2, [&] { while_tracing([&] { leaked.emplace(i); }); });
                out[i] = leaked.value_or(0);
              }),
              AllOf(HasSubstr("errors_test.cpp"), HasSubstr("outside")));
  EXPECT_THAT(launch_error<usage_error>([&](auto i) {
                std::vector<i32> leaked;
                for_(0, i, [&](auto k) { while_tracing([&] { leaked.emplace_back(k); }); });
                out[i] = leaked.front();
              }),
              HasSubstr("outside"));
}

TEST(misuse, a_value_that_escapes_its_launch_is_refused) {
  buffer<int> out(10);
  std::vector<i32> leaked;
  parallel_for(10, [&](auto i) { while_tracing([&] { leaked.emplace_back(i); }); });
  EXPECT_THAT(launch_error<usage_error>([&](auto i) { out[i] = leaked[0]; }), HasSubstr("escaped from another launch"));
  EXPECT_THAT(message_of<usage_error>([&] { return leaked[0] + 1; }), HasSubstr("used outside a kernel"));
}

TEST(misuse, a_variable_from_outside_can_be_read_but_not_assigned) {
  buffer<int> out(10);
  i32 outside = 4;
  parallel_for(10, [&](auto i) { out[i] = outside; });
  EXPECT_THAT(out.to_vector(), Each(4));
  EXPECT_THAT(launch_error<usage_error>([&](auto i) { outside += i; }), HasSubstr("declared outside it"));
}

TEST(misuse, a_view_is_not_indexed_in_plain_cpp) {
  buffer<int> out(10);
  const auto plain = [&](std::int64_t i) { out[i] = 1; };
  const std::string line = at_line(__LINE__ - 1);
  EXPECT_THAT(launch_error<usage_error>(plain), AllOf(HasSubstr(line), HasSubstr("used outside a kernel")));
}

TEST(misuse, a_kernels_local_container_a_stray_break_and_a_nested_launch_are_refused) {
  buffer<int> out(10);
  EXPECT_THAT(launch_error<usage_error>([&](auto i) {
                const std::vector<int> local(10);
                out[i] = view{local}[i];
              }),
              HasSubstr("local containers"));
  EXPECT_THAT(launch_error<usage_error>([](auto) { break_(); }), HasSubstr("outside the body of a while_ or for_"));
  EXPECT_THAT(launch_error<usage_error>([](auto) { parallel_for(2, [](auto) {}); }),
              HasSubstr("inside another kernel"));
}

TEST(misuse, an_exception_while_tracing_reaches_the_caller_and_leaves_yoke_usable) {
  buffer<int> out(10);
  EXPECT_EQ(launch_error<std::domain_error>([](auto i) { if_(i > 0, [] { throw std::domain_error("mine"); }); }),
            "mine");
  parallel_for(10, [&](auto i) { out[i] = i; });
  EXPECT_EQ(out.to_vector(), counting(10, 0));
}

TEST(misuse, views_must_exist_and_be_aligned) {
  buffer<std::uint8_t> bytes(16);
  EXPECT_THAT(message_of<usage_error>([&] { return bytes.all().subview(10, 7); }), HasSubstr("past the end"));
  EXPECT_THAT(message_of<usage_error>([&] { return bytes.all().subview(1, 8).as<int>(); }), HasSubstr("not aligned"));
  EXPECT_THAT(message_of<usage_error>([&] { return bytes.all().subview(0, 7).as<int>(); }), HasSubstr("whole number"));
}

TEST(limits, an_endless_unrolling_deep_nesting_and_huge_private_arrays_are_refused) {
  EXPECT_THAT(launch_error<usage_error>([](auto i) {
                for (;;) i += 1;
              }),
              HasSubstr("more than 1000000 operations"));
  EXPECT_THAT(launch_error<usage_error>([](auto i) {
                const std::function<void()> deeper = [&] { if_(i > 0, deeper); };
                deeper();
              }),
              HasSubstr("more than 256 deep"));
  EXPECT_THAT(launch_error<usage_error>([](auto) { const array<double, 8193> scratch; }), HasSubstr("65536 bytes"));
}

TEST(bounds, are_checked_again_when_a_value_that_reaches_an_index_changes) {
  std::vector<int> values(10);
  const kernel shifted{[](i64 i, i32 shift, i32 seed, span<int> out) {
    i64 at = i;
    for_(0, 1, [&](auto) { out[at + shift] = seed; });
  }};
  for (const int seed : {1, 2}) parallel_for(5, shifted(5, seed, values));
  EXPECT_EQ(values[9], 2);
  EXPECT_THROW(parallel_for(5, shifted(6, 2, values)), bounds_error);
}

}  // namespace
}  // namespace yoke::testing

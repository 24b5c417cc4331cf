// Views, kernels and launches that outlive what they were made from.

#include <memory>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

void fill_with(const view<int>& cells, int value) {
  parallel_for(cells.size(), [&](auto i) { cells[i] = value; });
}

auto is_about_freed() { return AllOf(HasSubstr("lifetimes_test.cpp"), HasSubstr("whose elements are gone")); }

TEST(lifetimes, a_buffers_view_follows_its_elements_through_moves_and_swaps) {
  buffer<int> first(4);
  buffer<int> second(4);
  const view<int> cells = first.all().subview(1, 2);
  std::swap(first, second);
  const buffer<int> third = std::move(second);
  fill_with(cells, 7);
  EXPECT_THAT(third.to_vector(), ElementsAre(0, 7, 7, 0));
  EXPECT_THAT(first.to_vector(), Each(0));
}

TEST(lifetimes, it_is_refused_once_they_are_gone_also_if_their_address_is_used_again) {
  buffer<int> owner(100);
  const view<int> cells = owner;
  const view2<int> matrix{cells.as<int>(), 10, 10};
  const kernel fill{[](const i64& i, span<int> out) { out[i] = 1; }};
  const auto bound = fill(cells);
  const opencl_kernel foreign{"__kernel void fill(__global int* out) { out[get_global_id(0)] = 1; }", "fill"};
  const auto bound_foreign = foreign(arg::out(cells, arg::per_item()));
  owner = {};
  owner = buffer<int>(100);
  EXPECT_THAT(message_of<usage_error>([&] { fill_with(cells, 1); }), is_about_freed());
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for_async(10, [&](auto i) { matrix(i, i) = 1; }); }),
              is_about_freed());
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(100, bound); }), is_about_freed());
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(100, bound_foreign); }), is_about_freed());
  EXPECT_THAT(message_of<usage_error>([&] { inclusive_scan(cells, cells, sum); }), is_about_freed());
  EXPECT_THAT(owner.to_vector(), Each(0));
}

TEST(lifetimes, a_kernel_is_refused_while_a_buffer_that_it_captured_holds_other_elements) {
  buffer<int> now(4);
  auto next = std::make_unique<buffer<int>>(4);
  const int line = __LINE__ + 1;
  const kernel step{[&](const i64& i) { (*next)[i] = now[i] + 1; }};
  const auto launch = [&] { parallel_for(4, step()); };
  std::swap(now, *next);
  EXPECT_THAT(message_of<usage_error>(launch),
              AllOf(HasSubstr(at_line(line)), HasSubstr("replaced or swapped"), HasSubstr("yoke::span")));
  std::swap(now, *next);
  buffer<int> moved = std::move(*next);
  next.reset();
  launch();
  EXPECT_THAT(moved.to_vector(), Each(1));
  moved = {};
  EXPECT_THAT(message_of<usage_error>(launch), is_about_freed());
}

TEST(lifetimes, an_asynchronous_launch_keeps_what_it_captured_by_value) {
  buffer<int> out(4);
  std::atomic<bool> may_go = false;
  const event gate = parallel_for_async(1, [](auto) {}, {.progress = [&](auto, auto) { may_go.wait(false); }});
  {
    const std::vector weights{1, 2, 3, 4};
    const auto named = [weights, &out](auto i) { out[i] += view{weights}[i]; };
    parallel_for_async(4, named, {.after = {gate}});
    parallel_for_async(4, [weights, &out](auto i) { out[i] += 10 * view{weights}[i]; });
    parallel_for_async(4, [own = buffer(weights), &out](auto i) { out[i] += 100 * own[i]; });
  }
  const std::vector<std::vector<int>> litter(8, {-1, -1, -1, -1});
  may_go = true;
  may_go.notify_one();
  EXPECT_THAT(out.to_vector(), ElementsAre(111, 222, 333, 444));
}

TEST(lifetimes, a_view_of_the_kernels_own_variables_is_refused_however_it_is_made) {
  buffer<int> out(4);
  const auto refusal_of_view = [&](const auto& view_of) {
    return message_of<usage_error>([&] {
      parallel_for(4, [&](auto i) {
        std::array weights{1, 2, 3, 4};
        out[i] = view_of(weights)[i];
      });
    });
  };
  EXPECT_THAT(refusal_of_view([](auto& all) { return view{std::span(all)}; }), HasSubstr("own local containers"));
  EXPECT_THAT(refusal_of_view([](auto& all) { return view{all.data(), 4}; }), HasSubstr("own local containers"));
  EXPECT_THAT(refusal_of_view([](auto& all) { return span<int>(view{&all[0], 4}); }),
              HasSubstr("own local containers"));
  std::array outside{1, 2, 3, 4};
  parallel_for(4, [&](auto i) { out[i] = view{outside.data(), 4}[i]; });
  EXPECT_THAT(out.to_vector(), ElementsAre(1, 2, 3, 4));
}

TEST(lifetimes, so_is_one_of_memory_that_the_kernel_frees) {
  buffer<int> out(4);
  const auto by_pointer = [&](auto i) {
    const std::vector weights{1, 2, 3, 4};
    out[i] = view{weights.data(), weights.size()}[i];
  };
  EXPECT_THAT(message_of<usage_error>([&] { parallel_for(4, by_pointer); }), HasSubstr("yoke::table"));
  const auto of_own_buffer = [&](auto i) { out[i] = (*std::make_unique<buffer<int>>(4))[i]; };
  EXPECT_THROW(parallel_for(4, of_own_buffer), usage_error);
}

}  // namespace
}  // namespace yoke::testing

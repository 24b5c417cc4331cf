// YOKE_CHECK and kernels in OpenCL C.

#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// Each item copies from and to where the arguments say, if it is the chosen one or none is.
const char* const copying_source = R"(
kernel void copy(global int* in, global int* out, int from, int to, int only, int into_input) {
  int i = get_global_id(0);
  bool strays = only < 0 || i == only;
  int value = in[strays ? i + from : i];
  out[i] = value;
  if (strays) (into_input ? in : out)[i + to] = to == 0 ? value + into_input : 0;
}
typedef struct { char flag; long count; } padded;
kernel void rows(global const float* in, global padded* out, global int* calls, int width, int pitch) {
  int row = get_global_id(1), column = get_global_id(0);
  if (column >= width) return;
  out[row * pitch + column].flag = 0;
  out[row * pitch + column].count = in[max(row - 1, 0) * width + column];
  if (column == 0) calls[row] += 1;
}
kernel void tally(global const int* in, global int* bins, global int* order) {
  order[get_global_id(0)] = atomic_inc(&bins[in[get_global_id(0)] % 4]);
})";

class declared_parts : public ::testing::Test {
 protected:
  /// What a launch of `copy` throws. The arrays lie among other elements, and none of all those may change.
  std::string complaint(arg::split of_input, int from, int to, int only = -1, int into_input = 0) {
    std::vector<int> all = counting<int>(4000, 1);
    std::fill_n(all.begin() + 2000, 2000, 0);
    const std::vector<int> before = all;
    const auto call = copy(arg::in(std::span(all).subspan(500, 1024), of_input),
                           arg::out(std::span(all).subspan(2500, 1024), arg::per_item()), from, to, only, into_input);
    std::string message = message_of<bounds_error>([&] { parallel_for(1024, call.in_groups(16)); });
    EXPECT_EQ(all == before, message != "nothing was thrown") << message;
    return message;
  }

  const scoped_variable checking{"YOKE_CHECK", "1"};
  const opencl_kernel copy{copying_source, "copy"};
};

TEST_F(declared_parts, a_write_outside_them_is_named_and_changes_nothing) {
  EXPECT_THAT(complaint(arg::whole, 0, 1), AllOf(HasSubstr("kernel \"copy\" writes element 16 of argument 2, outside"),
                                                 HasSubstr("yoke::arg::whole")));
  EXPECT_THAT(complaint(arg::whole, 0, -512, 700), HasSubstr("writes element 188 of argument 2, outside the part"));
  EXPECT_THAT(complaint(arg::whole, 0, 300, 1023), HasSubstr("writes element 1323 of argument 2, which has 1024"));
  EXPECT_THAT(complaint(arg::whole, 0, -2, 0), HasSubstr("writes element -2 of argument 2"));
  EXPECT_THAT(complaint(arg::whole, 0, 0, 77, 1),
              AllOf(HasSubstr("writes element 77 of argument 1, which is marked yoke::arg::in."), HasSubstr("in_out")));
}

TEST_F(declared_parts, so_is_a_read_that_changes_the_results) {
  EXPECT_THAT(complaint(arg::per_item(), 1, 0, 47),
              AllOf(HasSubstr("reads element 48 of argument 1, outside"), HasSubstr("halo")));
  EXPECT_EQ(complaint(arg::per_item(1, 1), 1, 0, 47), "nothing was thrown");
  EXPECT_THAT(complaint(arg::whole, 1, 0, 1023), HasSubstr("reads element 1024 of argument 1, which has 1024"));

  std::vector<int> values(64, 3);
  const opencl_kernel twice{"kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }", "twice"};
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(64, twice(arg::out(values, arg::per_item()))); }),
              HasSubstr("reads element 0 of argument 1, which is marked yoke::arg::out."));
}

TEST_F(declared_parts, an_output_must_be_written_in_full_and_a_right_kernel_takes_effect_once) {
  struct padded {
    std::int8_t flag;
    std::int64_t count;
  };
  const opencl_kernel rows{copying_source, "rows"};
  const buffer<float> in(counting<float>(60));
  std::vector<padded> out(80, {1, -1});
  buffer<int> calls(10);
  parallel_for(10, [&](auto i) { calls[i] = 5; }, {.devices = "opencl:1"});
  const auto launch = [&](const auto& results, int pitch) {
    const auto call = rows(arg::in(in, arg::per_row(6, 6)), results, arg::in_out(calls, arg::per_row(1)), 6, pitch);
    return parallel_for(range2{10, 8}, call.in_groups(1, 8), {.devices = "opencl"});
  };
  EXPECT_THAT(message_of<usage_error>([&] { launch(arg::out(out, arg::per_row(8)), 8); }),
              AllOf(HasSubstr("does not write element 6 of argument 2"), HasSubstr("in_out")));
  EXPECT_THAT(launch(arg::in_out(out, arg::per_row(8)), 8).notes, ElementsAre(HasSubstr("guarded copies")));
  EXPECT_EQ(out[7].count, -1);
  launch(arg::out(out, arg::per_row(6)), 6);
  EXPECT_EQ(out[59].count, 53);
  EXPECT_THAT(calls.to_vector(), Each(7));
}

TEST_F(declared_parts, results_that_depend_on_the_order_of_atomics_are_no_fault) {
  const std::vector<int> in = counting<int>(4096);
  std::vector<int> bins(4);
  std::vector<int> order(4096);
  const opencl_kernel tally{copying_source, "tally"};
  parallel_for(4096, tally(arg::in(in, arg::per_item()), arg::in_out(bins), arg::out(order, arg::per_item())));
  EXPECT_THAT(bins, Each(1024));
  EXPECT_THAT(message_of<bounds_error>([&] {
                parallel_for(4096, tally(arg::in(in, arg::per_item()), arg::in_out(std::span(bins).first(3)),
                                         arg::out(order, arg::per_item())));
              }),
              HasSubstr("writes element 3 of argument 2, which has 3 elements"));
}

TEST_F(declared_parts, the_source_is_checked_although_auto_would_take_the_host) {
  std::vector<int> in(64);
  std::vector<int> out(64);
  const auto call = copy(arg::in(in), arg::out(out, arg::per_item()), 0, 1, 63, 0)
                        .on_host([](std::int64_t i, auto from, auto to, int, int, int, int) {
                          to[static_cast<std::size_t>(i)] = from[static_cast<std::size_t>(i)];
                        });
  EXPECT_THAT(message_of<bounds_error>([&] { parallel_for(64, call); }), HasSubstr("writes element 64"));
  EXPECT_THAT(parallel_for(64, call, {.devices = "host"}).notes, ElementsAre(HasSubstr("could not check")));
}

}  // namespace
}  // namespace yoke::testing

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
}
kernel void columns(global const int* in, global int* out, int rows, int pitch, int from, int to, int skipped) {
  int i = get_global_id(0);
  for (int row = 0; row < rows; ++row) {
    int at = row * pitch + i;
    if (at != skipped) out[at] = in[at == 75 * pitch + 3 ? at + from : at];
  }
  if (i == 3 && to != 0) out[75 * pitch + 3 + to] = -1;
}
kernel void scatter(global const int* from, global const int* to, global int* x, int step) {
  int i = get_global_id(0);
  x[to[i]] = x[from[i]] + 1 + step * i;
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

TEST_F(declared_parts, columns_are_held_to_their_split_however_many_and_short_the_rows_are) {
  const std::vector<int> in = counting<int>(1000, 1);
  std::vector<int> out(1000);
  const opencl_kernel columns{copying_source, "columns"};
  const auto launch = [&](int from, int to, int skipped) {
    const auto call = columns(arg::in(in, arg::strided(10)), arg::out(view2{out, 100, 8, 10}, arg::strided(10)), 100,
                              10, from, to, skipped);
    return message_of<error>([&] { parallel_for(8, call.in_groups(2)); });
  };
  EXPECT_THAT(launch(1, 0, -1),
              AllOf(HasSubstr("reads element 754 of argument 1, outside the columns"), HasSubstr("halo")));
  EXPECT_THAT(launch(0, 11, -1), HasSubstr("writes element 764 of argument 2, outside the columns"));
  EXPECT_THAT(launch(0, 5, -1), HasSubstr("writes element 758 of argument 2, between the rows of its view2"));
  EXPECT_THAT(launch(0, 0, 995), HasSubstr("does not write element 995 of argument 2"));
  EXPECT_THAT(out, Each(0));
  EXPECT_EQ(launch(0, 0, -1), "nothing was thrown");
  EXPECT_EQ(out, tabulate<int>(1000, [](auto k) { return k % 10 < 8 ? k + 1 : 0; }));
}

TEST_F(declared_parts, a_false_claim_of_disjointness_is_found_but_writes_of_one_value_pass) {
  const std::vector<int> own = tabulate<int>(64, [](auto k) { return k * 37 % 101; });
  const opencl_kernel scatter{copying_source, "scatter"};
  // Item 50 reads or writes the element of item 2, which is element 74.
  const auto launch = [&](bool reads_it, bool writes_it, int step) {
    std::vector<int> from = own;
    std::vector<int> to = own;
    from[2] = reads_it ? 74 : 101;
    if (reads_it) from[50] = 74;
    if (writes_it) to[50] = 74;
    std::vector<int> x(102);
    const auto call = scatter(arg::in(from), arg::in(to), arg::in_out(disjoint(view{x})), step);
    const std::string message = message_of<race_error>([&] { parallel_for(64, call.in_groups(4)); });
    return message + ", leaving " + std::to_string(x[74]);
  };
  const auto found =
      AllOf(HasSubstr("writes element 74 of argument 3"), HasSubstr("yoke::disjoint"), HasSubstr("leaving 0"));
  EXPECT_THAT(launch(true, false, 0), found);
  EXPECT_THAT(launch(false, true, 1), found);
  EXPECT_THAT(launch(true, true, 0), found);
  EXPECT_EQ(launch(false, true, 0), "nothing was thrown, leaving 1");
  EXPECT_EQ(launch(false, false, 1), "nothing was thrown, leaving 3");
}

}  // namespace
}  // namespace yoke::testing

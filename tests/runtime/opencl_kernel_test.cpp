#include <fmt/format.h>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

const char* const sources = R"(
long answers(uint d) {
  return get_global_id(d) + 100 * (get_global_size(d) + 100 * (get_group_id(d) + 100 * (get_num_groups(d) +
         100 * (get_local_id(d) + 100 * (get_global_offset(d) + 10L * get_work_dim())))));
}
__kernel void describe(__global long* out) {
  size_t item = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  for (uint d = 0; d < 3; ++d) out[3 * item + d] = answers(d);
}
/* Not this: void group_sums(int n) { */
__kernel void group_sums(__global const int* const restrict in, // Nor this: ) {
                         __local int* scratch, __global int sums[]) {
  __local int reversed[32];
  size_t own = get_local_id(0);
  reversed[31 - own] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  scratch[own] = reversed[own];
  for (size_t step = 16; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < step) scratch[own] += scratch[own + step];
  }
  if (own == 0) sums[get_group_id(0)] = scratch[0];
}
__kernel void blur(__global const float* restrict in, __constant float* weights, __global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = weights[0] * in[max(i - 1, 0)] + weights[1] * in[min(i + 1, n - 1)];
}
typedef struct { int count; float mass; } body;
__kernel void grow(__global body* bodies, __global float4* vectors, char step, float factor) {
  bodies[get_global_id(0)].count += step;
  vectors[get_global_id(0)] *= factor;
}
#define OF_BINS(name) __kernel void name(__global int* bins)
OF_BINS(hidden) {
  __local int own[64];
  own[get_local_id(0)] = bins[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  bins[1] = own[1];
}
__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void fixed(__global int* out) { out[get_global_id(0)] = 1; }
)";

const char* const two_devices = "POCL_DEVICES='pthread basic' YOKE_DEVICES=opencl YOKE_SCHEDULE=even";

/// In one process with copies, and in one without.
bool on_two_devices() {
  return in_new_process(two_devices) || in_new_process(std::string(two_devices) + " YOKE_FORCE_COPIES=1");
}

/// What `describe` writes in one launch. The extents are in OpenCL's order.
std::vector<std::int64_t> description(std::array<std::int64_t, 3> size, std::array<std::int64_t, 3> group, int rank) {
  return tabulate<std::int64_t>(3 * size[0] * size[1] * size[2], [&](auto k) {
    const auto d = static_cast<std::size_t>(k % 3);
    const std::int64_t id = k / 3 / std::array{1L, size[0], size[0] * size[1]}[d] % size[d];
    return id +
           100 * (size[d] + 100 * (id / group[d] + 100 * (size[d] / group[d] + 100 * (id % group[d] + 1000L * rank))));
  });
}

TEST(opencl_c, work_item_functions_answer_as_in_one_launch) {
  if (!on_two_devices()) return;
  const opencl_kernel describe{sources, "describe"};
  std::vector<std::int64_t> out(std::size_t{3} * 96);
  const auto call = describe(arg::out(out, arg::per_item(3)));
  EXPECT_EQ(shares_of(parallel_for(96, call.in_groups(8))), "opencl:0=48 opencl:1=48");
  EXPECT_EQ(out, description({96, 1, 1}, {8, 1, 1}, 1));
  EXPECT_EQ(shares_of(parallel_for(range2{12, 8}, call.in_groups(2, 4))), "opencl:0=48 opencl:1=48");
  EXPECT_EQ(out, description({8, 12, 1}, {4, 2, 1}, 2));
  parallel_for(range3{4, 6, 4}, describe(arg::out(out, arg::per_row(72))).in_groups(2, 3, 2));
  EXPECT_EQ(out, description({4, 6, 4}, {2, 3, 2}, 3));
}

TEST(opencl_c, barriers_and_both_kinds_of_local_memory_work) {
  if (!on_two_devices()) return;
  constexpr int groups = 20'000;
  const std::vector<int> values = counting<int>(std::size_t{32} * groups);
  std::vector<int> sums(groups);
  const opencl_kernel group_sums{sources, "group_sums"};
  const auto call = group_sums(arg::in(values, arg::per_item()), arg::local<int>(32), arg::out(sums, arg::per_group()));
  EXPECT_EQ(parallel_for(values.size(), call.in_groups(32)).shares.size(), 2);
  EXPECT_EQ(sums, tabulate<int>(groups, [](auto k) { return 1024 * k + 496; }));
}

void blur_on_host(std::int64_t i, std::span<const float> in, std::span<const float> weights, std::span<float> out,
                  int n) {
  const auto at = [&](std::int64_t k) { return static_cast<std::size_t>(std::clamp<std::int64_t>(k, 0, n - 1)); };
  if (i < n) out[at(i)] = weights[0] * in[at(i - 1)] + weights[1] * in[at(i + 1)];
}

TEST(opencl_c, mixes_with_traced_kernels_on_resident_buffers_and_moves_only_halos) {
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  const options halves{.devices = "host,opencl:0", .schedule = schedule::even};
  constexpr int n = 1024;
  const std::vector<float> weights{0.25F, 0.5F};
  std::vector<float> expected = counting<float>(n);
  buffer<float> now(expected);
  buffer<float> next(n);
  const opencl_kernel blur{sources, "blur"};
  report last;
  for (int step = 0; step < 3; ++step) {
    const auto call = blur(arg::in(now, arg::per_item(1, 1)), arg::in(weights), arg::out(next, arg::per_item()), n);
    last = parallel_for_async(n, call.in_groups(64).on_host(blur_on_host), halves).wait();
    parallel_for(n, [&](auto i) { now[i] = floor(next[i]); }, halves);
    const std::vector<float> before = expected;
    for (int i = 0; i < n; ++i) blur_on_host(i, before, weights, expected, n);
    for (float& x : expected) x = std::floor(x);
  }
  EXPECT_EQ(now.to_vector(), expected);
  EXPECT_EQ(shares_of(last), "host=512 opencl:0=512");
  EXPECT_EQ(last.shares.at(1).bytes_to_device, 4 + 8);
  EXPECT_EQ(last.compilations, 0);
}

TEST(opencl_c, takes_structs_vectors_and_a_range_that_is_rounded_up) {
  if (!on_two_devices()) return;
  struct body {
    int count;
    float mass;
  };
  std::vector<body> bodies(1000, {5, 1});
  std::vector<float> vectors(4000, 3);
  const opencl_kernel grow{sources, "grow"};
  parallel_for(
      1000, grow(arg::in_out(bodies, arg::per_item()), arg::in_out(vectors, arg::per_item(4)), std::int8_t{-2}, 0.5F));
  EXPECT_TRUE(std::ranges::all_of(bodies, [](const body& b) { return b.count == 3 && b.mass == 1; }));
  EXPECT_THAT(vectors, Each(1.5F));

  const std::vector<float> weights{1, 1};
  const opencl_kernel blur{sources, "blur"};
  const view all{vectors};
  parallel_for(128, blur(arg::in(all.subview(1, 100), arg::per_item(1, 1)), arg::in(weights),
                         arg::out(all.subview(201, 100), arg::per_item()), 100)
                        .in_groups(32));
  EXPECT_EQ(vectors, tabulate<float>(4000, [](auto k) { return k > 200 && k <= 300 ? 3 : 1.5; }));
}

TEST(opencl_c, wide_vectors_are_aligned_wherever_the_array_is) {
  const opencl_kernel check{R"(
    typedef double4 real4;
    __kernel void check(__global real4* x) { x[get_global_id(0)] += (size_t)x % 32 + 1; })",
                            "check"};
  for (const char* copies : {"0", "1"}) {
    const scoped_variable forced("YOKE_FORCE_COPIES", copies);
    buffer<double> all(402);
    parallel_for(100, check(arg::in_out(all.all().subview(2, 400), arg::per_item(4))));
    EXPECT_EQ(all.to_vector(), tabulate<double>(402, [](auto k) { return k >= 2; }));
  }
}

TEST(opencl_c, a_whole_array_that_is_written_keeps_the_launch_on_one_device) {
  if (!on_two_devices()) return;
  std::vector<int> bins(5, 1);
  const opencl_kernel tally{R"(
#define OF_BINS(name) __kernel void name(__global int* bins)
OF_BINS(tally) { atomic_inc(&bins[get_global_id(0) % 4]); })",
                            "tally"};
  const report done = parallel_for(4096, tally(arg::in_out(bins)));
  EXPECT_THAT(bins, ElementsAre(1025, 1025, 1025, 1025, 1));
  EXPECT_EQ(done.shares.size(), 1);
  EXPECT_THAT(to_string(done), HasSubstr("argument 1 is written"));
}

TEST(opencl_c, auto_takes_the_host_only_with_a_lambda) {
  std::vector<int> out(64);
  const auto call = opencl_kernel(sources, "fixed")(arg::out(out, arg::per_item())).in_groups(8);
  EXPECT_EQ(shares_of(parallel_for(64, call)), "opencl:0=64");
  EXPECT_THAT(out, Each(1));
  const auto paired = call.on_host([](std::int64_t i, std::span<int> own) { own[static_cast<std::size_t>(i)] = 2; });
  EXPECT_EQ(shares_of(parallel_for(64, paired)), "host=64");
  EXPECT_THAT(out, Each(2));
  EXPECT_THAT(message_of<device_error>([&] { parallel_for(64, call, {.devices = "host"}); }), HasSubstr("on_host"));
  EXPECT_THAT(parallel_for(0, call).shares, IsEmpty());
}

TEST(opencl_c, a_build_error_has_the_users_line) {
  const opencl_kernel broken{"\xef\xbb\xbf__kernel void broken(int n) {\r\n\r\n  n = missing;\r\n}", "broken"};
  const auto log = AllOf(HasSubstr(":3:7"), HasSubstr("missing"));
  EXPECT_THAT(message_of<device_error>([&] { parallel_for(8, broken(1)); }), log);
  EXPECT_THAT(message_of<device_error>([&] { parallel_for(8, broken(1).on_host([](auto...) {}), {.devices = "all"}); }),
              log);
}

TEST(opencl_c, build_options_and_changed_headers_are_followed) {
  const scratch_folder folder;
  std::vector<int> out(1);
  for (const int value : {3, 4}) {
    folder.write("value.h", fmt::format("#define VALUE {}", value));
    const opencl_kernel put{"#include \"value.h\"\nkernel void put(global int* out) { *out = VALUE * TIMES; } // end",
                            "put", "-DTIMES=10 -I" + folder.path.string()};
    parallel_for(1, put(arg::out(out)));
    EXPECT_EQ(out[0], 10 * value);
  }
}

TEST(opencl_c, elements_are_checked_against_typedefs_and_structs) {
  const opencl_kernel weigh{R"(
    typedef double real;
    typedef struct { float3 place; float mass; } star;
    kernel void weigh(global const star* stars, global const float3* pulls, global real* out) {
      out[get_global_id(0)] = stars[get_global_id(0)].mass + pulls[get_global_id(0)].z;
    })",
                            "weigh"};
  const auto launch = [&](const auto& stars, const auto& pulls, auto out) {
    return message_of<usage_error>([&] { parallel_for(4, weigh(arg::in(stars), arg::in(pulls), arg::out(out))); });
  };
  const std::vector<std::array<float, 3>> threes(8);
  const std::vector<std::array<float, 4>> fours(8);
  const std::vector<std::array<float, 8>> eights(8);
  const std::vector<double> doubles(4);
  EXPECT_EQ(launch(eights, fours, doubles), "nothing was thrown");
  EXPECT_EQ(launch(std::vector<float>(32), std::vector<float>(16), doubles), "nothing was thrown");
  EXPECT_THAT(launch(fours, fours, doubles),
              HasSubstr("argument 1, and is given elements of 16 bytes, where that type has 32"));
  EXPECT_THAT(launch(eights, threes, doubles), HasSubstr("argument 2, and is given elements of 12 bytes"));
  EXPECT_THAT(launch(eights, fours, std::vector<float>(8)), HasSubstr("argument 3, and is given an array of float"));
}

const char* const by_value_source = R"(
typedef struct { char tag; float2 shift; long step; } motion;
struct single { float scale; };
typedef float3 colour;
typedef double real;
typedef enum { off, on } state;
kernel void move(motion m, global float4* x, const struct single s, int4 whole, colour c, real r, state st) {
  x[get_global_id(0)] = (float4)(m.tag + m.shift.y, m.step * s.scale, whole.w + c.z, r * st);
}
kernel void staged(global float4* x, motion m, local motion* shared, uchar2 pair) {
  local int first;
  if (get_local_id(0) == 0) first = pair.y, *shared = m;
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = (float4)(first, shared->step, shared->shift);
}
typedef struct { int words[2000]; } huge;
kernel void large(huge h, global float4* x) { x[0].x = h.words[1999]; })";

struct motion {
  std::int8_t tag;
  alignas(8) std::array<float, 2> shift;
  std::int64_t step;
};
struct single {
  float scale;
};
using four_floats = std::array<float, 4>;

TEST(opencl_c, structs_and_vectors_are_passed_by_value) {
  if (!in_new_process(two_devices)) return;
  std::vector<four_floats> x(96);
  const auto all = arg::out(x, arg::per_item());
  const opencl_kernel move{by_value_source, "move"};
  for (const int step : {5, 6}) {
    const auto call =
        move(motion{1, {2, 3}, step}, all, single{0.5F}, std::array{0, 0, 0, 7}, four_floats{0, 0, 8, 0}, 9.0, 1)
            .on_host([](std::int64_t i, const motion& m, std::span<four_floats> out, single s, auto...) {
              out[static_cast<std::size_t>(i)] = {4, static_cast<float>(m.step) * s.scale, 15, 9};
            });
    const report done = parallel_for(96, call.in_groups(8), {.devices = "all"});
    EXPECT_EQ(shares_of(done), "host=32 opencl:0=32 opencl:1=32");
    // Other tests may have left either device's code in the cache.
    EXPECT_EQ(done.compilations + done.cache_hits > 0, step == 5);
    EXPECT_THAT(x, Each(four_floats{4, 0.5F * static_cast<float>(step), 15, 9}));
  }
  const opencl_kernel staged{by_value_source, "staged"};
  parallel_for(
      96, staged(all, motion{1, {2, 3}, 4}, arg::local<motion>(1), std::array<std::uint8_t, 2>{5, 6}).in_groups(8));
  EXPECT_THAT(x, Each(four_floats{6, 4, 2, 3}));
}

TEST(opencl_c, a_value_of_another_layout_is_refused) {
  std::vector<four_floats> x(8);
  const auto all = arg::out(x);
  const auto refusal = [](const auto& call) { return message_of<error>([&] { parallel_for(8, call); }); };
  const opencl_kernel staged{by_value_source, "staged"};
  const auto shared = arg::local<motion>(1);
  const std::array<std::uint8_t, 2> pair{};
  EXPECT_THAT(
      refusal(staged(all, single{}, shared, pair)),
      AllOf(HasSubstr("`motion m` as argument 2, and is given 4 bytes, where that type has 24"), HasSubstr("padding")));
  EXPECT_THAT(refusal(staged(all, 1.0, shared, pair)), HasSubstr("Pass a struct"));
  EXPECT_THAT(refusal(staged(all, motion{}, arg::local<single>(6), pair)), HasSubstr("is given elements of 4 bytes"));
  EXPECT_THAT(refusal(staged(all, motion{}, shared, std::array<std::int8_t, 2>{})),
              HasSubstr("`uchar2 pair` as argument 4, and is given a vector of char"));
  EXPECT_THAT(refusal(staged(motion{}, motion{}, shared, pair)), HasSubstr("Pass yoke::arg::in"));

  const opencl_kernel move{by_value_source, "move"};
  const auto with = [&](auto colour, auto real) {
    return refusal(move(motion{}, all, single{}, std::array<int, 4>{}, colour, real, 0));
  };
  EXPECT_THAT(with(std::array<float, 3>{}, 1.0), HasSubstr("is given 12 bytes, where that type has 16"));
  EXPECT_THAT(with(four_floats{}, 1.0F), HasSubstr("`real r` as argument 6, and is given a value of type float"));
  EXPECT_THAT(refusal(opencl_kernel(by_value_source, "large")(std::array<int, 2000>{}, all)),
              HasSubstr("the structs have 8000: pass the largest in an array"));
}

const char* const layouts_source = R"(
kernel void running_sums(global const int* in, global int* out, int columns, int rows, int pitch) {
  int i = get_global_id(0), sum = 0;
  for (int row = 0; row < rows && i < columns; ++row) out[row * pitch + i] = sum += in[row * pitch + max(i - 1, 0)];
}
kernel void transpose(global const int* in, global int* out, int in_pitch, int out_pitch) {
  int row = get_global_id(1), column = get_global_id(0);
  out[column * out_pitch + row] = in[row * in_pitch + column];
}
kernel void scatter(global const int* places, global int* out, global int* flag) {
  out[places[get_global_id(0)]] += get_global_id(0);
  *flag = 1;
})";

TEST(opencl_c, columns_are_split_and_only_they_are_copied) {
  if (!on_two_devices()) return;
  const opencl_kernel running_sums{layouts_source, "running_sums"};
  // Few long rows, and many short ones. The range is rounded up.
  for (const auto& [columns, rows] : {std::pair{1020, 3}, {7, 200}}) {
    const int group = columns > 7 ? 64 : 4;
    const std::vector<int> in = tabulate<int>(std::int64_t{columns} * rows, [](auto k) { return k; });
    buffer<int> out(in.size());
    const auto call = running_sums(arg::in(in, arg::strided(columns, arg::per_item(1, 1))),
                                   arg::out(out, arg::strided(columns)), columns, rows, columns);
    const report done = parallel_for((columns / group + 1) * group, call.in_groups(group));
    ASSERT_EQ(done.shares.size(), 2);
    if (rows == 3) {
      // Each chunk has its own neighbours.
      EXPECT_LE(done.shares[0].bytes_to_device, 3 * (511 + 2 * done.shares[0].chunks) * 4);
    }
    EXPECT_EQ(out.to_vector(), tabulate<int>(std::ssize(in), [width = columns](std::int64_t k) {
                const std::int64_t row = k / width;
                return (row + 1) * std::max<std::int64_t>(k % width - 1, 0) + width * row * (row + 1) / 2;
              }));
  }
}

TEST(opencl_c, blocks_of_one_matrix_are_split_by_rows_and_by_columns) {
  if (!on_two_devices()) return;
  std::vector<int> cells = counting<int>(std::size_t{12} * 40);
  const view2 matrix{cells, 12, 40};
  const opencl_kernel transpose{layouts_source, "transpose"};
  const auto launch = [&](arg::split of_input, arg::split of_output) {
    const auto call = transpose(arg::in(matrix.block(1, 2, 8, 10), of_input),
                                arg::out(matrix.block(1, 20, 10, 8), of_output), 40, 40);
    return parallel_for(range2{8, 10}, call.in_groups(2, 5));
  };
  const arg::split columns = arg::strided(40, arg::per_row(1));
  EXPECT_EQ(launch(arg::per_row(40), columns).shares.size(), 2);
  EXPECT_EQ(cells, tabulate<int>(480, [](auto k) {
              const bool is_written = k / 40 >= 1 && k / 40 < 11 && k % 40 >= 20 && k % 40 < 28;
              return is_written ? (k % 40 - 19) * 40 + k / 40 + 1 : k;
            }));
  EXPECT_EQ(launch(arg::whole, columns).shares.size(), 2);

  const auto refusal = [&](arg::split of_output) { return message_of<error>([&] { launch(arg::whole, of_output); }); };
  EXPECT_THAT(refusal(arg::per_item()), HasSubstr("argument 2 across the rows of its view2, whose pitch is 40"));
  EXPECT_THAT(refusal(arg::strided(8)), HasSubstr("yoke::arg::strided(40)"));
  EXPECT_THAT(refusal(arg::strided(0)), HasSubstr("a stride of 0"));
  EXPECT_THAT(refusal(arg::strided(40)), HasSubstr("8 elements in each row of argument 2"));
}

TEST(opencl_c, scattered_writes_split_if_they_are_marked_disjoint) {
  if (!on_two_devices()) return;
  const std::vector<int> places = tabulate<int>(512, [](auto k) { return k * 389 % 1009; });
  std::vector<int> expected(1009, 7);
  buffer<int> out(expected);
  std::vector<int> flag(1);
  const opencl_kernel scatter{layouts_source, "scatter"};
  const auto launch = [&](view<int> target) {
    for (std::size_t k = 0; k < places.size(); ++k)
      expected[static_cast<std::size_t>(places[k])] += static_cast<int>(k);
    const auto call = scatter(arg::in(places, arg::per_item()), arg::in_out(target), arg::out(disjoint(view{flag})));
    return parallel_for(512, call.in_groups(16));
  };
  EXPECT_THAT(reason_for(launch(out.all()), "opencl:1"), AllOf(HasSubstr("argument 2"), HasSubstr("yoke::disjoint")));
  flag[0] = 0;
  EXPECT_EQ(shares_of(launch(disjoint(out))), "opencl:0=256 opencl:1=256");
  EXPECT_EQ(out.to_vector(), expected);
  EXPECT_EQ(flag[0], 1);
}

TEST(opencl_c, wrong_arguments_are_named) {
  std::vector<float> floats(64);
  std::vector<int> ints(64);
  const opencl_kernel blur{sources, "blur"};
  const auto refusal = [](const auto& call) { return message_of<error>([&] { parallel_for(64, call); }); };
  const auto x = arg::in(floats);
  const auto y = arg::out(floats);
  EXPECT_THAT(refusal(blur(x, x, y)), AllOf(HasSubstr("takes 4 arguments, and is given 3"), HasSubstr("weights, out")));
  EXPECT_THAT(refusal(blur(x, x, y, 64.0)), HasSubstr("`int n` as argument 4, and is given a value of type double"));
  EXPECT_THAT(refusal(blur(x, x, arg::out(ints), 64)),
              HasSubstr("`__global float* out` as argument 3, and is given an array of int"));
  EXPECT_THAT(refusal(blur(1.0F, x, y, 64)), HasSubstr("Pass yoke::arg::in"));
  EXPECT_THAT(refusal(blur(x, x, arg::local<float>(4), 64)), HasSubstr("is given local memory of float"));
  EXPECT_THAT(refusal(blur(y, x, y, 64)), HasSubstr("Mark it yoke::arg::in"));
  EXPECT_THAT(refusal(blur(x, x, y, 64).in_groups(48)), HasSubstr("work-groups of 48 along a range of 64"));
  EXPECT_THAT(refusal(blur(x, x, y, 64).in_groups(8, 8)), HasSubstr("one extent for each"));
  EXPECT_THAT(refusal(blur(arg::in(floats, arg::per_item(2)), x, y, 64).in_groups(8)),
              HasSubstr("64 elements in argument 1"));
  EXPECT_THAT(refusal(blur(arg::in(floats, arg::per_item(0)), x, y, 64)), HasSubstr("at least one element"));
  EXPECT_THAT(refusal(opencl_kernel(sources, "blurr")()), AllOf(HasSubstr("not in its source"), HasSubstr("hidden")));
  EXPECT_THAT(refusal(opencl_kernel(sources, "fixed")(arg::out(ints))), HasSubstr(".in_groups(8)"));
  EXPECT_THAT(refusal(opencl_kernel(sources, "group_sums")(arg::in(ints), arg::local<int>(1 << 30), arg::out(ints))),
              HasSubstr("bytes of local memory"));
  EXPECT_THAT(refusal(opencl_kernel(sources, "hidden")(arg::in_out(ints))), HasSubstr("declares __local variables"));
  EXPECT_THAT(message_of<usage_error>([] { opencl_kernel("blur", sources); }), HasSubstr("not an identifier"));
}

}  // namespace
}  // namespace yoke::testing

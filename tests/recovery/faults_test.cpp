// A fault at each OpenCL call in turn, and what the program then sees.

#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "recovery/scenarios.hpp"
#include "recovery/with_layer.hpp"

namespace yoke::testing {
namespace {

using namespace scenarios;

/// For each function, runs the scenario with a fault at its first call, then at its second, until the scenario ends
/// before the fault. Returns the functions that failed.
template <class Scenario>
std::set<std::string> sweep(fault kind, const Scenario& scenario) {
  scenario();
  std::set<std::string> struck;
  for (const std::string& name : calls_seen()) {
    for (std::int64_t call = 1; !::testing::Test::HasFailure(); ++call) {
      SCOPED_TRACE(name + ", call " + std::to_string(call));
      layer().arm(call, kind, name.c_str());
      scenario();
      const bool failed = layer().struck != nullptr;
      layer().arm(0);
      if (!failed) break;
      struck.insert(name);
    }
  }
  return struck;
}

using fault_and_copies = std::tuple<fault, bool>;

class at_each_call : public ::testing::TestWithParam<fault_and_copies> {
 protected:
  const fault kind = std::get<0>(GetParam());
  const bool copies = std::get<1>(GetParam());
  const scoped_variable forced{"YOKE_FORCE_COPIES", copies ? "1" : "0"};
};

std::string name_of(const ::testing::TestParamInfo<fault_and_copies>& test) {
  const auto [kind, copies] = test.param;
  return std::string(std::array{"refusal", "late", "death"}[static_cast<std::size_t>(kind)]) +
         (copies ? "_with_copies" : "_in_shared_memory");
}

INSTANTIATE_TEST_SUITE_P(faults, at_each_call,
                         ::testing::Combine(::testing::Values(fault::refusal, fault::late, fault::death),
                                            ::testing::Bool()),
                         name_of);

TEST_P(at_each_call, every_item_takes_effect_once_in_views) {
  if (!behind_layer()) return;
  for (const options& settings : {options{.devices = "opencl:0"}, options{.devices = "all"},
                                  options{.devices = "opencl", .schedule = schedule::even}}) {
    EXPECT_THAT(sweep(kind, [&] { update_views(settings); }),
                ::testing::Contains(copies ? "clEnqueueReadBuffer" : "clEnqueueNDRangeKernel"));
  }
}

TEST_P(at_each_call, so_it_does_in_buffers_unless_a_dead_device_had_the_only_copy) {
  if (!behind_layer()) return;
  int losses = 0;
  for (const options& settings : {options{.devices = "opencl:0"}, options{.devices = "all"},
                                  options{.devices = "opencl", .schedule = schedule::even}}) {
    const auto names = sweep(kind, [&] {
      const std::string message = message_of<data_lost_error>([&] { update_buffers(settings); });
      if (message == "nothing was thrown") return;
      ++losses;
      EXPECT_THAT(message, ::testing::ContainsRegex("elements [0-9]+ to [0-9]+.* of the buffer from .*scenarios"));
    });
    EXPECT_THAT(names, ::testing::Contains("clEnqueueNDRangeKernel"));
  }
  EXPECT_EQ(losses > 0, kind == fault::death && copies) << losses;
}

TEST_P(at_each_call, a_launch_in_place_is_right_or_names_the_items_in_doubt) {
  if (!behind_layer()) return;
  int doubts = 0;
  sweep(kind, [&] {
    std::vector<int> counts(n);
    const std::string message = message_of<device_error>([&] {
      parallel_for(n, [&](auto i) { view{counts}[i] += 1; },
                   {.devices = "host,opencl:0", .schedule = schedule::even, .in_place = true});
    });
    if (message == "nothing was thrown") {
      EXPECT_EQ(std::ranges::count(counts, 1), n);
      return;
    }
    ++doubts;
    EXPECT_THAT(message, ::testing::ContainsRegex("failed on opencl:0.*positions [0-9]+ to [0-9]+.* in doubt"));
    EXPECT_THAT(counts, Each(::testing::Le(1)));
  });
  // A refused kernel has not run, and a refused download is asked for again.
  EXPECT_EQ(doubts > 0, kind != fault::refusal) << doubts;
}

TEST_P(at_each_call, algorithms_and_opencl_c_are_right_or_name_what_was_lost) {
  if (!behind_layer()) return;
  const options settings{.devices = "opencl:0"};
  const opencl_kernel twice("__kernel void twice(__global int* x) { x[get_global_id(0)] *= 2; }", "twice");
  int finished = 0;
  const auto names = sweep(kind, [&] {
    std::vector<int> ones(n, 1);
    std::vector<std::int16_t> keys = tabulate<std::int16_t>(n, [](auto k) { return n - k; });
    const auto on_host = [](std::int64_t i, std::span<int> x) { x[static_cast<std::size_t>(i)] *= 2; };
    message_of<data_lost_error>([&] {
      parallel_for(n, twice(arg::in_out(ones, arg::per_item())).on_host(on_host), settings);
      yoke::inclusive_scan(ones, ones, sum, settings);
      EXPECT_EQ(parallel_reduce(n, sum, [&](auto i) { return view{ones}[i]; }, settings), n * (n + 1));
      sort_by_key(keys, ones, settings);
      EXPECT_EQ(ones, tabulate<int>(n, [](auto k) { return 2 * (n - k); }));
      ++finished;
    });
  });
  EXPECT_THAT(names, ::testing::Contains("clEnqueueNDRangeKernel"));
  EXPECT_GT(finished, 1);
}

// Discovery, connecting and building happen once in a process, so each fault gets a child of its own.
TEST(faults, one_at_any_call_of_a_first_launch_only_costs_the_device) {
  if (!behind_layer("YOKE_HOST_THREADS=1 POCL_DEVICES=pthread")) return;
  enum outcome : std::uint8_t { survived, wrong, never_struck };
  const auto in_child = [](std::int64_t call) {
    if (const pid_t child = fork(); child != 0) {
      int status = -1;
      waitpid(child, &status, 0);
      return WIFEXITED(status) ? WEXITSTATUS(status) : wrong;
    }
    layer().arm(call);
    update_views({.devices = "all", .schedule = schedule::even});
    std::fflush(stdout);
    _exit(::testing::Test::HasFailure() ? wrong : layer().struck == nullptr ? never_struck : survived);
  };
  update_views({.devices = "host"});
  ASSERT_EQ(in_child(0), never_struck);
  std::int64_t call = 1;
  for (int result = 0; (result = in_child(call)) != never_struck; ++call) ASSERT_EQ(result, survived) << call;
  EXPECT_GT(call, 100);
}

TEST(faults, the_report_names_the_failure_and_the_next_launch_uses_the_device_again) {
  if (!behind_layer()) return;
  const options halves{.devices = "host,opencl:0", .schedule = schedule::even};
  update_views(halves);
  layer().arm(1, fault::refusal, "clEnqueueNDRangeKernel");
  const report done = update_views(halves);
  EXPECT_EQ(shares_of(done), "host=5120");
  ASSERT_EQ(done.failures.size(), 1);
  EXPECT_GT(done.failures[0].items_undone, 0);
  EXPECT_THAT(to_string(done), ::testing::ContainsRegex("opencl:0: failed.*clEnqueueNDRangeKernel"));
  EXPECT_EQ(shares_of(update_views(halves)), "host=2560 opencl:0=2560");
}

TEST(faults, a_stop_after_one_leaves_no_item_half_done) {
  if (!behind_layer()) return;
  for (int call = 1; call < 4; ++call) {
    buffer<int> values(100'000);
    std::stop_source button;
    const auto stop_once_struck = [&](std::int64_t, std::int64_t) {
      if (layer().struck != nullptr) button.request_stop();
    };
    layer().arm(call, fault::late, "clEnqueueNDRangeKernel");
    std::vector<int> expected(values.size());
    try {
      parallel_for(
          values.size(), [&](auto i) { values[i] = 7; },
          {.devices = "opencl", .schedule = schedule::farm, .stop = button.get_token(), .progress = stop_once_struck});
      std::ranges::fill(expected, 7);
    } catch (const cancelled_error& stopped) {
      for (const auto& [first, last] : stopped.finished)
        std::fill(expected.begin() + first, expected.begin() + last, 7);
    }
    EXPECT_TRUE(values.to_vector() == expected) << call;
  }
}

TEST(faults, a_build_that_fails_from_source_is_tried_once_more) {
  const scratch_folder cache;
  if (!behind_layer("YOKE_CACHE_DIR=" + quoted(cache.path))) return;
  layer().arm(1, fault::refusal, "clBuildProgram");
  EXPECT_THAT(reason_for(update_views({.devices = "opencl:0"}), "opencl:0"), HasSubstr("could not build"));
  EXPECT_EQ(shares_of(update_views({.devices = "opencl:0"})), "opencl:0=5120");
}

TEST(faults, lost_elements_are_named_at_each_use_until_they_are_written_anew) {
  if (!behind_layer()) return;
  buffer<int> values(100);
  const std::string made = at_line(__LINE__ - 1);
  parallel_for(range{40, 60}, [&](auto i) { values[i] = 7; }, {.devices = "opencl:0"});
  layer().arm(1, fault::death);
  const auto names_them = AllOf(HasSubstr("elements 40 to 59 of the buffer from " + made), HasSubstr("opencl:0"));
  EXPECT_THAT(message_of<data_lost_error>([&] { return values.to_vector(); }), names_them);
  EXPECT_THAT(message_of<data_lost_error>([&] { return values.read_span(); }), names_them);
  EXPECT_THAT(message_of<data_lost_error>([&] { parallel_for(100, [&](auto i) { values[i] += 1; }); }),
              HasSubstr("of the buffer from " + made));
  EXPECT_EQ(values.read_span(0, 40)[39], 0);

  values.write(40, std::vector(10, 3));
  parallel_for(range{50, 60}, [&](auto i) { values[i] = 3; });
  EXPECT_EQ(values.to_vector(), tabulate<int>(100, [](auto k) { return k / 20 == 2 ? 3 : 0; }));
}

}  // namespace
}  // namespace yoke::testing

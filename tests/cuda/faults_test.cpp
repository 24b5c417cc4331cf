// A fault at each call of NVIDIA's driver in turn, and what the program then sees.

#include "cuda/on_stand_in.hpp"
#include "recovery/scenarios.hpp"

namespace yoke::testing {
namespace {

using stand_in::fault;

/// Returns how many calls were made to fail, from the first on until the scenario ends before its fault.
template <class Scenario>
std::int64_t sweep_calls(fault kind, const Scenario& scenario) {
  scenario();
  for (std::int64_t call = 1;; ++call) {
    SCOPED_TRACE("call " + std::to_string(call));
    control().arm(call, kind);
    scenario();
    const bool was_struck = control().has_struck;
    control().arm(0);
    if (!was_struck || ::testing::Test::HasFailure()) return call - 1;
    // A card that failed gets its context back, and its kernels.
    scenario();
  }
}

using at_each_cuda_call = ::testing::TestWithParam<fault>;

INSTANTIATE_TEST_SUITE_P(faults, at_each_cuda_call, ::testing::Values(fault::refusal, fault::sticky),
                         [](const auto& test) { return test.param == fault::sticky ? "sticky" : "refusal"; });

const std::array card_choices{on_card, options{.devices = "host,cuda", .schedule = schedule::even}};

TEST_P(at_each_cuda_call, every_item_takes_effect_once_in_views) {
  if (!on_stand_in("cards=2 megabytes=2")) return;
  for (const options& settings : card_choices)
    EXPECT_GT(sweep_calls(GetParam(), [&] { scenarios::update_views(settings); }), 30);
}

TEST_P(at_each_cuda_call, so_it_does_in_buffers_unless_a_lost_context_had_the_only_copy) {
  if (!on_stand_in("cards=2 megabytes=2")) return;
  int losses = 0;
  for (const options& settings : card_choices) {
    sweep_calls(GetParam(), [&] {
      const std::string message = message_of<data_lost_error>([&] { scenarios::update_buffers(settings); });
      if (message == "nothing was thrown") return;
      ++losses;
      EXPECT_THAT(message,
                  ::testing::ContainsRegex("elements [0-9]+ to [0-9]+.* of the buffer from .*scenarios.*cuda:"));
    });
  }
  EXPECT_EQ(losses > 0, GetParam() == fault::sticky) << losses;
  EXPECT_GT(control().bytes_between_cards, 0);
}

TEST_P(at_each_cuda_call, one_while_connecting_or_building_only_costs_the_card) {
  if (!on_stand_in("megabytes=2", "YOKE_CACHE_MB=0")) return;
  int length = 0;
  for (const char* function :
       {"cuDevicePrimaryCtxRetain", "cuStreamCreate", "cuEventCreate", "cuMemAlloc_v2", "cuLinkCreate_v2",
        "cuLinkAddData_v2", "cuLinkComplete", "cuModuleLoadDataEx", "cuModuleGetFunction", "cuFuncGetAttribute"}) {
    std::vector<int> values(100);
    const auto new_kernel = [&, steps = ++length](auto i) {
      for (int k = 0; k < steps; ++k) view{values}[i] += 1;
    };
    control().arm(1, GetParam(), function);
    EXPECT_EQ(shares_of(parallel_for(100, new_kernel, on_card)), "host=100") << function;
    EXPECT_THAT(values, Each(length));
  }
  control().arm(0);
  buffer<int> values(100);
  increment(values);
  EXPECT_EQ(shares_of(increment(values)), "cuda:0=100");
}

TEST(cuda_faults, a_context_that_the_program_holds_is_not_reset_and_the_work_goes_on_elsewhere) {
  if (!on_stand_in("cards=2")) return;
  const programs_context own;
  buffer<int> values(1000);
  control().arm(1, fault::sticky, "cuLaunchKernel");
  const options both{.devices = "cuda", .schedule = schedule::even};
  const report failed = increment(values);
  ASSERT_EQ(failed.failures.size(), 1);
  EXPECT_THAT(failed.failures[0].reason, HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_EQ(shares_of(increment(values, both)), "cuda:1=1000");
  EXPECT_THAT(values.to_vector(), Each(2));
  EXPECT_EQ(control().contexts_made, 2);
}

TEST(cuda_faults, what_another_card_holds_too_outlives_a_lost_context) {
  if (!on_stand_in("cards=2")) return;
  buffer<int> values(1000);
  buffer<int> copies(1000);
  increment(values);
  parallel_for(1000, [&](auto i) { copies[i] = values[i]; }, {.devices = "cuda:1"});
  EXPECT_EQ(control().bytes_between_cards, 4000);
  // The first wait is for the copy that the host takes.
  control().arm(2, fault::sticky, "cuEventSynchronize");
  EXPECT_EQ(increment(values).failures.size(), 1);
  EXPECT_THAT(values.to_vector(), Each(2));
}

}  // namespace
}  // namespace yoke::testing

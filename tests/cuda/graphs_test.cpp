// A batch's sequences of launches as CUDA's graphs.

#include "cuda/on_stand_in.hpp"

namespace yoke::testing {
namespace {

/// Steps that cannot be fused, of which the first adds `first`. Returns what each element has gained.
int mirror_in_batch(buffer<int>& now, buffer<int>& next, int first) {
  batch([&] {
    for (int step = 0; step < 10; ++step) {
      const int amount = step == 0 ? first : step;
      parallel_for(100, [&](auto i) { next[i] = now[99 - i] + amount; }, on_card);
      std::swap(now, next);
    }
  });
  return first + 45;
}

TEST(graphs, a_sequence_that_recurs_is_made_once_and_only_its_new_constants_are_set) {
  if (!on_stand_in()) return;
  buffer<int> now(counting<int>(100));
  buffer<int> next(100);
  int gained = 0;
  for (int round = 0; control().graph_launches == 0; ++round) {
    ASSERT_LT(round, 100);
    gained += mirror_in_batch(now, next, round);
  }
  for (int round = 0; round < 5; ++round) gained += mirror_in_batch(now, next, 1000 + round);
  EXPECT_EQ(control().graphs_made, 1);
  EXPECT_EQ(control().graph_launches, 6);
  EXPECT_EQ(control().nodes_set, 5);
  EXPECT_EQ(now.to_vector(), counting<int>(100, gained));
}

TEST(graphs, a_call_that_is_refused_loses_nothing) {
  if (!on_stand_in()) return;
  buffer<int> now(counting<int>(100));
  buffer<int> next(100);
  int gained = 0;
  for (const char* function : {"cuGraphCreate", "cuGraphAddKernelNode", "cuGraphInstantiateWithFlags",
                               "cuGraphExecKernelNodeSetParams", "cuLaunchKernel", "cuGraphLaunch"}) {
    control().arm(1, stand_in::fault::refusal, function);
    for (int round = 0; !control().has_struck; ++round) {
      ASSERT_LT(round, 100) << function;
      gained += mirror_in_batch(now, next, round);
    }
  }
  EXPECT_EQ(now.to_vector(), counting<int>(100, gained));
}

}  // namespace
}  // namespace yoke::testing

// Random kernels with bad indices and with races. The interpreter is the judge.

#include <map>

#include "fuzz/device_under_test.hpp"
#include "fuzz/trial.hpp"

namespace yoke::fuzz {
namespace {

using namespace testing;

std::string item_in(const std::string& message) { return message.substr(message.rfind("(at item"), 60); }

TEST(flawed_kernels, a_launch_is_refused_as_out_of_bounds_only_for_an_item_that_is) {
  std::size_t refused = 0;
  for (const std::uint64_t seed : seeds(300)) {
    const trial t(seed, true, true, flaw::bad_indices);
    try {
      t.refuse_certain_faults();
    } catch (const bounds_error& refusal) {
      ++refused;
      const std::string item = item_in(refusal.what());
      ASSERT_THAT(t.faults, ::testing::Contains(HasSubstr(item.substr(0, item.find(".\n"))))) << "seed " << seed;
    }
  }
  EXPECT_GT(refused, seeds(300).size() / 20);
}

/// Whether two items store to one element. The interpreter lets that pass where the values happen to be equal.
bool has_rival_stores(const trial& t) {
  std::map<std::int64_t, std::int64_t> writers;
  for (std::int64_t item = 0; item < t.tree.range.items(); ++item) {
    for (const touch& made : run_directly(t.tree, t.arrays, item, item + 1)) {
      if (made.writes && writers.try_emplace(made.address, item).first->second != item) return true;
    }
  }
  return false;
}

TEST(flawed_kernels, a_launch_is_refused_as_a_race_only_if_it_has_one) {
  std::size_t refused = 0;
  for (const std::uint64_t seed : seeds(500)) {
    const trial t(seed, true, true, flaw::races);
    try {
      t.refuse_certain_faults();
    } catch (const race_error& refusal) {
      ++refused;
      const std::string verdict =
          message_of<race_error>([&] { ir::interpret(t.kernel, t.bound, t.tree.range, {}, ir::races::report); });
      ASSERT_TRUE(verdict.find("has a race") != std::string::npos || has_rival_stores(t))
          << "seed " << seed << ": " << refusal.what();
    }
  }
  EXPECT_GT(refused, seeds(500).size() / 20);
}

template <class Run>
void expect_guards_hold(std::uint64_t usually, bool with_floats, const Run& run) {
  std::size_t failing = 0;
  for (const std::uint64_t seed : seeds(usually)) {
    trial t(seed, with_floats, with_floats, flaw::bad_indices);
    t.guard();
    run(t, seed);
    ASSERT_TRUE(t.reports_the_first_fault());
    ASSERT_TRUE(t.is_right());
    failing += t.faults.empty() ? 0U : 1U;
  }
  EXPECT_GT(failing, 0);
}

TEST(flawed_kernels, guards_end_the_items_that_fail_and_name_the_lowest) {
  expect_guards_hold(300, true, [](trial& t, std::uint64_t /*seed*/) {
    ASSERT_NO_THROW(ir::interpret(t.kernel, t.bound, t.tree.range, {}, ir::races::report));
  });
}

TEST(flawed_kernels, so_they_do_in_simd_code_at_any_split) {
  expect_guards_hold(60, true, [](trial& t, std::uint64_t seed) {
    const bool is_hasty = t.kernel.guards && t.kernel.guards->hasty && seed % 5 != 1;
    t.run_split({is_hasty ? compile_with_any_plan(*t.kernel.guards->hasty, seed, simd::this_cpu(), t.kernel).get()
                          : compile_with_any_plan(t.kernel, seed, simd::this_cpu()).get()});
  });
}

TEST(flawed_kernels, so_they_do_on_a_device_and_the_host_together) {
  devices::accelerator& device = device_under_test();
  expect_guards_hold(10, false, [&](trial& t, std::uint64_t /*seed*/) {
    t.run_split({device.compile(t.kernel, {}).get(), devices::host().compile(t.kernel, {}).get()});
  });
}

}  // namespace
}  // namespace yoke::fuzz

// Random kernels in the versions that the host makes for narrow ranges and for its tuner, and cut into pieces.

#include "fuzz/trial.hpp"
#include "host/versions.hpp"
#include "simd/long_code.hpp"

namespace yoke::fuzz {
namespace {

/// Runs a kernel in one of its versions, whether or not the estimates would propose it.
class forced_version final : public devices::executable {
 public:
  forced_version(const trial& t, std::uint64_t seed)
      : guarded_(t.kernel),
        kernel_(t.kernel.guards && t.kernel.guards->hasty ? *t.kernel.guards->hasty : t.kernel),
        legal_(ir::prepare_for_host(kernel_)),
        first_("", legal_, {}, simd::this_cpu(), {}) {
    const devices::chunk_kind sorted = devices::chunk_sorter(kernel_, {}).kind_of({t.bound, t.tree.range});
    const std::vector<devices::version> all = devices::versions_for(kernel_, sorted, simd::this_cpu().vector_bits, 1e9);
    chosen = all[seed % all.size()];
    const auto jams = [](const devices::version& each) {
      return std::ranges::count(each.foldings, devices::folding::jam) > 0;
    };
    if (seed % 2 == 0 && std::ranges::any_of(all, jams)) chosen = *std::find_if(all.rbegin(), all.rend(), jams);
    if (seed % 3 == 0 && !chosen.choices.is_scalar) chosen.choices.registers = 1;
    code_.emplace("", kernel_, sorted, chosen, simd::this_cpu());
  }

  [[nodiscard]] devices::grain grain_for(const ir::box& /*range*/) const override { return {}; }
  void run(const devices::chunk& work) override {
    code_->run(work, first_, [&](const ir::bindings& bound, const ir::box& items) {
      const std::lock_guard lock(one_at_a_time_);
      if (items.items() > 0) ir::interpret(guarded_, bound, items, {}, ir::races::ignore);
    });
  }

  devices::version chosen;

 private:
  const ir::function& guarded_;
  const ir::function& kernel_;
  const ir::function legal_;
  const devices::simd_code first_;
  std::optional<devices::version_code> code_;
  std::mutex one_at_a_time_;
};

TEST(random_versions, narrow_ranges_give_the_same_bits_and_faults_however_they_are_folded) {
  std::set<std::vector<devices::folding>> seen;
  for (const std::uint64_t seed : seeds(40)) {
    trial t(first_narrow_seed + seed, true, true, seed % 5 == 0 ? flaw::bad_indices : flaw::none);
    if (seed % 5 == 0) t.guard();
    forced_version code(t, seed);
    seen.insert(code.chosen.foldings);
    t.run_split({&code});
    ASSERT_TRUE(t.reports_the_first_fault());
    ASSERT_TRUE(t.is_right());
  }
  EXPECT_GE(seen.size(), std::min<std::size_t>(seeds(40).size() / 8, 5));
}

TEST(random_versions, a_kernel_that_is_cut_into_pieces_gives_the_same_bits) {
  std::size_t with_pieces = 0;
  for (const std::uint64_t seed : seeds(25)) {
    trial t(seed, true, true, seed % 4 == 0 ? flaw::bad_indices : flaw::none);
    if (seed % 4 == 0) t.guard();
    const bool is_hasty = t.kernel.guards && t.kernel.guards->hasty;
    const ir::function legal = ir::prepare_for_host(is_hasty ? *t.kernel.guards->hasty : t.kernel);
    simd::lane_plan plan =
        simd::plan_lanes(legal, simd::this_cpu().vector_bits, {.registers = seed % 3 == 0 ? 0U : 1U});
    plan.heaviest_block = 50 + seed % 7 * 30;
    with_pieces +=
        std::ranges::any_of(simd::find_cuts(legal, ir::outline(legal), plan.heaviest_block), &simd::cut::ends) ? 1U
                                                                                                               : 0U;
    t.run_split({devices::compile_for_host(legal, plan, simd::this_cpu(), {}, t.kernel).get()});
    ASSERT_TRUE(t.reports_the_first_fault());
    ASSERT_TRUE(t.is_right());
  }
  EXPECT_GE(with_pieces, seeds(25).size() / 2);
}

TEST(random_versions, the_random_kernels_reach_each_shape_of_row) {
  int steady = 0;
  int aligned = 0;
  int overlapping = 0;
  int unrolled = 0;
  for (const std::uint64_t seed : testing::counting<std::uint64_t>(100, 1)) {
    const trial t(seed);
    const ir::function legal = ir::prepare_for_host(t.kernel);
    steady += ir::find_steady_runs(legal, 1) ? 1 : 0;
    aligned += simd::store_to_align(legal) ? 1 : 0;
    overlapping += simd::is_repeatable(legal) ? 1 : 0;
    const auto loops = [](const ir::function& f) {
      return std::ranges::count(f.code, op::loop_begin, &ir::instruction::code);
    };
    unrolled += loops(ir::unroll_short_loops(t.kernel)) < loops(t.kernel) ? 1 : 0;
  }
  EXPECT_THAT((std::array{steady, aligned, overlapping, unrolled}), ::testing::Each(::testing::Ge(5)));
}

}  // namespace
}  // namespace yoke::fuzz

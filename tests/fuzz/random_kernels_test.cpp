#include "fuzz/device_under_test.hpp"
#include "fuzz/trial.hpp"

namespace yoke::fuzz {
namespace {

TEST(random_kernels, the_interpreter_agrees_with_direct_evaluation_and_finds_no_fault) {
  for (const std::uint64_t seed : seeds(500)) {
    const trial t(seed);
    ASSERT_NO_THROW(t.refuse_certain_faults()) << "seed " << seed;
    ASSERT_NO_THROW(ir::interpret(t.kernel, t.bound, t.tree.range, {}, ir::races::report)) << "seed " << seed;
    ASSERT_TRUE(t.is_right());
  }
}

// Loads whose values are not used are dropped, so reads are checked by what a device would see: everything that it
// would not be given is spoilt before the chunk runs, and only what would be copied back is kept.
TEST(random_kernels, a_chunk_needs_only_its_regions) {
  for (const std::uint64_t seed : seeds(500)) {
    trial t(seed);
    const std::vector<std::int64_t> points = t.split_points();
    for (std::size_t k = 0; k + 1 < points.size(); ++k) {
      ir::region inputs;
      ir::region outputs;
      for (const ir::alias_footprint& alias : t.footprint(points[k], points[k + 1])) {
        for (const ir::strided_set& set : alias.inputs()) inputs.push_back(set);
        outputs.insert(outputs.end(), alias.writes.begin(), alias.writes.end());
      }
      const auto flip_all_but = [&](const ir::region& kept) {
        for (const detail::memory& array : t.arrays) {
          for (std::int64_t at = 0; at < ir::extent_of(array); ++at) {
            if (!ir::covers(kept, {ir::address_of(array) + at, 1}))
              static_cast<std::byte*>(array.data)[at] ^= std::byte{0x5a};
          }
        }
      };
      flip_all_but(inputs);
      for (const touch& made : run_directly(t.tree, t.arrays, points[k], points[k + 1])) {
        ASSERT_TRUE(!made.writes || ir::covers(outputs, {made.address, made.bytes})) << "seed " << seed;
      }
      inputs.insert(inputs.end(), outputs.begin(), outputs.end());
      flip_all_but(inputs);
    }
    ASSERT_TRUE(t.is_right());
  }
}

void expect_same_bits_on(const simd::cpu_target& cpu, std::uint64_t usually, std::uint64_t first = 1) {
  for (const std::uint64_t seed : seeds(usually, first)) {
    trial t(seed);
    t.run_split({compile_with_any_plan(t.kernel, seed, cpu).get()});
    ASSERT_TRUE(t.is_right());
  }
}

TEST(random_kernels, simd_code_gives_the_same_bits_at_any_split) { expect_same_bits_on(simd::this_cpu(), 100); }

TEST(random_kernels, so_does_code_for_the_oldest_cpu_of_this_kind) { expect_same_bits_on({"generic", "", 128}, 30); }

TEST(random_kernels, so_does_code_laid_out_for_the_widest_vectors) {
  expect_same_bits_on({simd::this_cpu().name, simd::this_cpu().features, 512}, 30);
}

TEST(random_kernels, so_do_short_kernels) { expect_same_bits_on(simd::this_cpu(), 100, first_short_seed); }

void expect_same_bits_on_a_device(bool with_host, std::uint64_t usually, std::uint64_t first) {
  devices::accelerator& device = device_under_test();
  const bool exact = device.exactness().why_inexact().empty();
  for (const std::uint64_t seed : seeds(usually, first)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    trial t(seed, exact && device.info().double_precision, exact);
    const auto own = device.compile(t.kernel, {});
    t.run_split({own.get(), with_host ? devices::host().compile(t.kernel, {}).get() : own.get()});
    ASSERT_TRUE(t.is_right());
  }
}

TEST(random_kernels, a_device_and_the_host_together_give_the_same_bits_at_any_split) {
  expect_same_bits_on_a_device(true, 15, 1);
}

TEST(random_kernels, so_does_a_device_alone) {
  // PTX is made a hundred times sooner than PoCL's code.
  expect_same_bits_on_a_device(false, testing::test_device().starts_with("cuda") ? 1000 : 5, first_short_seed);
}

}  // namespace
}  // namespace yoke::fuzz

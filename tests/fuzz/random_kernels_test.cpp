// YOKE_TEST_SEEDS sets how many kernels each test tries, and YOKE_TEST_FIRST_SEED where it starts.

#include <cstring>
#include <deque>
#include <random>
#include <set>

#include "analysis/accesses.hpp"
#include "fuzz/random_kernel.hpp"
#include "host/host_device.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "passes/passes.hpp"
#include "registry.hpp"
#include "simd/cost_model.hpp"
#include "simd/lane_plan.hpp"
#include "support/support.hpp"

namespace yoke::fuzz {
namespace {

using testing::fenced_memory;
using contents = std::vector<std::vector<std::uint64_t>>;

/// One random kernel, with its data beside protected pages and its result by direct evaluation.
class trial {
 public:
  explicit trial(std::uint64_t seed, bool with_doubles = true, bool with_floats = true)
      : tree(generate(seed, with_doubles, with_floats)), seed_(seed), random_(seed) {
    for (const array_description& array : tree.arrays) {
      const std::uint32_t size = ir::size_of(array.type);
      const auto bytes = (static_cast<std::size_t>(array.count - 1) * array.spacing + 1) * size;
      memory_.emplace_back(bytes, random_() % 2 == 0 ? fenced_memory::fence::before : fenced_memory::fence::after);
      arrays.push_back({memory_.back().as<std::byte>().data(), array.count, array.spacing * size, array.type});
    }
    recorded_ = ir::record_trace([&] { trace(tree, arrays); });
    std::vector<bool> changing(recorded_.values.size());
    for (auto&& flag : changing) flag = seed % 4 == 0 && random_() % 3 == 0;
    ir::launch_layout layout;
    ir::find_layout(layout, tree.rank, tree.range, recorded_.arrays);
    layout.compact = layout.compact && seed % 5 != 0;
    kernel = ir::to_function(recorded_, changing, layout, {});
    for (const detail::memory& array : recorded_.arrays)
      recorded_.values.push_back(static_cast<std::uint64_t>(array.count));
    bound = {recorded_.values, recorded_.arrays};

    reset();
    run_directly(tree, arrays, 0, tree.range.items());
    expected_ = snapshot();
    reset();
  }

  /// Positions at which to split the range, with both ends.
  std::vector<std::int64_t> split_points() {
    std::set<std::int64_t> points{0, tree.range.items()};
    for (auto left = random_() % 3; left > 0; --left)
      points.insert(static_cast<std::int64_t>(random_() >> 1) % tree.range.items());
    return {points.begin(), points.end()};
  }

  [[nodiscard]] ir::footprint footprint(std::int64_t from, std::int64_t to) const {
    return ir::find_footprint(kernel, ir::outline(kernel), bound, tree.range, from, to);
  }

  /// Runs random chunks on the executables in turn.
  void run_split(const std::vector<devices::executable*>& code) {
    const std::vector<std::int64_t> points = split_points();
    for (std::size_t k = 0; k + 1 < points.size(); ++k) {
      const ir::footprint regions = footprint(points[k], points[k + 1]);
      code[k % code.size()]->run({bound, tree.range, points[k], points[k + 1], &regions});
    }
  }

  [[nodiscard]] ::testing::AssertionResult is_right() const {
    const contents now = snapshot();
    for (std::size_t k = 0; k < now.size(); ++k) {
      const auto [got, wanted] = std::mismatch(now[k].begin(), now[k].end(), expected_[k].begin());
      if (got == now[k].end()) continue;
      return ::testing::AssertionFailure() << "seed " << seed_ << ": word " << got - now[k].begin() << " of array " << k
                                           << " is " << std::hex << *got << ", not " << *wanted << "\n"
                                           << ir::to_string(kernel);
    }
    return ::testing::AssertionSuccess();
  }

  random_kernel tree;
  std::vector<detail::memory> arrays;
  ir::function kernel;
  ir::bindings bound;

 private:
  void reset() {
    std::mt19937_64 values(seed_);
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const std::span<std::byte> bytes = memory_[k].as<std::byte>();
      const scalar type = arrays[k].type;
      for (std::size_t at = 0; at < bytes.size(); at += ir::size_of(type)) {
        const double small = static_cast<double>(values() % 200) / 8 - 5;
        const std::uint64_t bits =
            values() % 4 == 0 ? values() : ir::evaluate(op::cast, type, scalar::f64, detail::to_bits(small));
        std::memcpy(&bytes[at], &bits, ir::size_of(type));
      }
    }
  }

  /// Every word, those between elements too, with all NaNs made alike.
  [[nodiscard]] contents snapshot() const {
    contents words(arrays.size());
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const std::span<std::byte> bytes = memory_[k].as<std::byte>();
      const scalar type = arrays[k].type;
      for (std::size_t at = 0; at < bytes.size(); at += ir::size_of(type)) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &bytes[at], ir::size_of(type));
        words[k].push_back(ir::evaluate(op::equal, scalar::boolean, type, bits, bits) != 0 ? bits : ~std::uint64_t{0});
      }
    }
    return words;
  }

  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::deque<fenced_memory> memory_;
  ir::trace recorded_;
  contents expected_;
};

std::vector<std::uint64_t> seeds(std::uint64_t usually) {
  return testing::counting(testing::effort("YOKE_TEST_SEEDS", usually), testing::effort("YOKE_TEST_FIRST_SEED", 1));
}

TEST(random_kernels, the_interpreter_agrees_with_direct_evaluation_and_finds_no_fault) {
  for (const std::uint64_t seed : seeds(500)) {
    const trial t(seed);
    ASSERT_NO_THROW(ir::refuse_out_of_bounds(t.kernel, ir::outline(t.kernel), t.bound, t.tree.range, {}))
        << "seed " << seed;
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

void expect_same_bits_on(const simd::cpu_target& cpu, std::uint64_t usually) {
  for (const std::uint64_t seed : seeds(usually)) {
    trial t(seed);
    // The cost model would give most of these kernels scalar code, so every shape of plan is tried in turn.
    const ir::function legal = ir::prepare_for_host(t.kernel);
    simd::lane_plan plan{.scalar_tail = seed % 11 < 2, .mask_bits = seed % 3 == 0 ? 64U : 32U};
    plan.tail_lanes = cpu.vector_bits / plan.mask_bits;
    plan.lanes = plan.jammed_lanes = plan.tail_lanes << (seed / 3 % 2);
    plan.rewritten = ir::stage_loads(legal, ir::stageable_loads(legal, std::vector<bool>(legal.size(), true)));
    if (auto split = ir::split_loops(*plan.rewritten, 1)) plan.rewritten = std::move(split);
    plan.jammed = ir::jam_rows(legal, 2);
    plan.rows = plan.jammed ? 2 : 1;
    if (seed % 7 == 0) plan = {.loop_lanes = simd::cost_model(legal, cpu.vector_bits).narrow_loops()};
    t.run_split({devices::compile_for_host(legal, plan, cpu, {}).get()});
    ASSERT_TRUE(t.is_right());
  }
}

TEST(random_kernels, simd_code_gives_the_same_bits_at_any_split) { expect_same_bits_on(simd::this_cpu(), 100); }

TEST(random_kernels, so_does_code_for_the_oldest_cpu_of_this_kind) { expect_same_bits_on({"generic", "", 128}, 30); }

TEST(random_kernels, so_does_code_laid_out_for_the_widest_vectors) {
  expect_same_bits_on({simd::this_cpu().name, simd::this_cpu().features, 512}, 30);
}

TEST(random_kernels, opencl_and_the_host_together_give_the_same_bits_at_any_split) {
  ASSERT_FALSE(devices::discover().accelerators.empty());
  devices::accelerator& device = *devices::discover().accelerators.front();
  const bool exact = device.exactness().why_inexact().empty();
  for (const std::uint64_t seed : seeds(15)) {
    trial t(seed, exact && device.info().double_precision, exact);
    t.run_split({device.compile(t.kernel, {}).get(), devices::host().compile(t.kernel, {}).get()});
    ASSERT_TRUE(t.is_right());
  }
}

}  // namespace
}  // namespace yoke::fuzz

#pragma once

// YOKE_TEST_SEEDS sets how many kernels each test tries, and YOKE_TEST_FIRST_SEED where it starts.
// YOKE_TEST_DIGESTS names a file that gets a hash of each kernel's results, to compare two kinds of CPU by.

#include <bit>
#include <cstring>
#include <deque>
#include <fstream>
#include <random>
#include <set>

#include "analysis/certain_faults.hpp"
#include "fuzz/random_kernel.hpp"
#include "host/host_device.hpp"
#include "interpreter/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "ir/faults.hpp"
#include "passes/passes.hpp"
#include "simd/cost_model.hpp"
#include "simd/lane_plan.hpp"
#include "support/support.hpp"

namespace yoke::fuzz {

using testing::fenced_memory;
using contents = std::vector<std::vector<std::uint64_t>>;

/// One random kernel, with its data beside protected pages and its result by direct evaluation. With bad indices,
/// the result is the interpreter's.
class trial {
 public:
  explicit trial(std::uint64_t seed, bool with_doubles = true, bool with_floats = true, flaw allowed = flaw::none)
      : tree(generate(seed, with_doubles, with_floats, allowed)), seed_(seed), random_(seed) {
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
    if (allowed == flaw::bad_indices) {
      interpret_each_item();
    } else {
      run_directly(tree, arrays, 0, tree.range.items());
    }
    expected_ = snapshot();
    reset();
  }

  /// Throws as a launch would before it runs.
  void refuse_certain_faults() const {
    const ir::outline shape(kernel);
    const std::vector<ir::access> accesses = ir::find_accesses(kernel, shape, bound, tree.range);
    const ir::origin source;
    const ir::analysed_launch launch{kernel, shape, bound, tree.range, source, accesses};
    ir::refuse_out_of_bounds(launch);
    ir::refuse_races(launch);
  }

  /// Gives the kernel guards where its accesses are not proved.
  void guard() {
    std::vector<bool> wanted(kernel.size());
    for (const ir::access& found : ir::find_accesses(kernel, ir::outline(kernel), bound, tree.range))
      wanted[found.at] = wanted[found.at] || !found.is_inside;
    kernel = ir::guard_accesses(kernel, wanted, seed_ % 6 == 0);
    if (kernel.guards) faults_.bind(kernel, tree.range, {}, recorded_.values, recorded_.arrays);
    bound = {recorded_.values, recorded_.arrays};
  }

  /// Whether the guards have reported what the interpreter found in the lowest item that fails.
  [[nodiscard]] ::testing::AssertionResult reports_the_first_fault() const {
    const std::string reported = testing::message_of<bounds_error>([&] {
      if (kernel.guards) faults_.throw_if_any(kernel, bound, {});
    });
    const std::string wanted = faults.empty() ? "nothing was thrown" : faults.front();
    if (reported == wanted) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "seed " << seed_ << ": " << reported << "\nand not: " << wanted;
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
    if (const char* file = std::getenv("YOKE_TEST_DIGESTS")) append_digest(file, now);
    return ::testing::AssertionSuccess();
  }

  random_kernel tree;
  std::vector<detail::memory> arrays;
  ir::function kernel;
  ir::bindings bound;
  std::vector<std::string> faults;  ///< The interpreter's message for each item that goes out of bounds.

 private:
  void append_digest(const char* file, const contents& results) const {
    std::uint64_t digest = 0;
    for (const std::vector<std::uint64_t>& words : results) {
      for (const std::uint64_t word : words) digest = std::rotl(digest ^ word, 29) * 0x9e3779b97f4a7c15;
    }
    std::ofstream(file, std::ios::app) << ::testing::UnitTest::GetInstance()->current_test_info()->name() << " seed "
                                       << seed_ << ": " << std::hex << digest << '\n';
  }

  void interpret_each_item() {
    for (std::int64_t position = 0; position < tree.range.items(); ++position) {
      const ir::point item = tree.range.item_at(position);
      try {
        ir::interpret(kernel, bound, {item, {item[0] + 1, item[1] + 1, item[2] + 1}}, {}, ir::races::ignore);
      } catch (const bounds_error& fault) {
        faults.emplace_back(fault.what());
      }
    }
  }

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
  ir::fault_record faults_;
  contents expected_;
};

inline std::vector<std::uint64_t> seeds(std::uint64_t usually, std::uint64_t first = 1) {
  return testing::counting(testing::effort("YOKE_TEST_SEEDS", usually), testing::effort("YOKE_TEST_FIRST_SEED", first));
}

/// The cost model would give most of these kernels scalar code, so the seeds take every shape of plan in turn.
inline std::unique_ptr<devices::executable> compile_with_any_plan(const ir::function& kernel, std::uint64_t seed,
                                                                  const simd::cpu_target& cpu,
                                                                  std::optional<ir::function> guarded = {}) {
  const ir::function legal = ir::prepare_for_host(kernel);
  simd::lane_plan plan{.scalar_tail = seed % 11 < 2, .mask_bits = seed % 3 == 0 ? 64U : 32U};
  plan.tail_lanes = cpu.vector_bits / plan.mask_bits;
  plan.lanes = plan.jammed_lanes = plan.tail_lanes << (seed / 3 % 2);
  if (legal.has_teams()) {
    if (seed % 7 == 0) plan = {};
    simd::spread_over_lanes(plan, legal);
    return devices::compile_for_host(legal, plan, cpu, {}, std::move(guarded));
  }
  plan.rewritten = ir::stage_loads(legal, ir::stageable_loads(legal, std::vector<bool>(legal.size(), true)));
  if (auto split = ir::split_loops(*plan.rewritten, 1)) plan.rewritten = std::move(split);
  plan.jammed = ir::jam_rows(legal, 2);
  plan.rows = plan.jammed ? 2 : 1;
  if (seed % 4 == 1 && !plan.jammed) plan.strip_columns = 11;
  if (seed % 7 == 0) plan = {.loop_lanes = simd::cost_model(legal, cpu.vector_bits).narrow_loops()};
  if (seed % 2 == 0 && plan.loop_lanes.empty()) plan.steady = ir::find_steady_runs(plan.rewritten.value_or(legal), 1);
  if (seed % 5 < 3 && plan.lanes > 1) plan.aligned = simd::store_to_align(plan.steady ? plan.steady->kernel : legal);
  if (plan.aligned) {
    plan.aligned->bytes = simd::bytes_in_a_line;
    plan.streams = seed % 5 == 0;
  }
  return devices::compile_for_host(legal, plan, cpu, {}, std::move(guarded));
}

}  // namespace yoke::fuzz

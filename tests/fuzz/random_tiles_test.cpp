// Random kernels of the kinds that accelerators tile, in each of their groupings and at random splits, beside the
// interpreter.

#include <map>

#include "accelerator/accelerator_code.hpp"
#include "fuzz/device_under_test.hpp"
#include "fuzz/trial.hpp"

namespace yoke::fuzz {
namespace {

using ir::tiling;

/// Its choices depend on the seed and on a number for each, so tracing changes nothing.
template <class In, class Sum>
class tileable_kernel {
 public:
  explicit tileable_kernel(std::uint64_t seed) : seed_(seed) {
    const bool is_wide = chance(1, 2);
    const ir::point most{2, is_wide ? 12 : 150, rank == 1 ? 600 : is_wide ? 150 : 22};
    for (unsigned d = ir::dimensions - rank; d < ir::dimensions; ++d) {
      range.first[d] = chance(2 + d, 2) ? 0 : pick(5 + d, 9);
      range.last[d] = range.first[d] + most[d] - pick(8 + d, most[d] / 2);
    }
    if (kind == tiling::kind::streaming) {
      range.last = {range.first[0] + 1, range.first[1] + (rank > 1 ? 3 : 1), range.first[2] + 1100 + pick(11, 9)};
      passes_ = 1;
    }
    std::mt19937_64 random(seed);
    const auto fill = [&](auto& values, std::int64_t count, std::uint64_t bound) {
      values.resize(static_cast<std::size_t>(count));
      for (auto& value : values) value = static_cast<std::remove_reference_t<decltype(value)>>(random() % bound);
    };
    fill(by_row_, range.last[1] * passes_, 9);
    fill(by_column_, range.last[2] * passes_, 200);
    fill(by_pass_, passes_, 9);
    fill(by_item_, range.items() + 8, 200);
    fill(picks_, std::max(passes_, range.items() + 200), 20'000);
    fill(results.sums, range.items() + 8, 9);
    fill(results.bins, chance(12, 3) ? 70'000 : 1 + pick(13, 300), 9);
    fill(results.extremes, 7, 100);
    fill(results.totals, 3, 9);
  }

  void trace() {
    std::array<detail::operand, ir::dimensions> indices{};
    for (unsigned d = 0; d < ir::dimensions; ++d)
      indices[d] =
          d < ir::dimensions - rank ? detail::operand{0, 0, scalar::i64} : detail::record_parameter(scalar::i64);
    const std::array at{i64(indices[0]), i64(indices[1]), i64(indices[2])};
    const i64 position = ((at[0] - range.first[0]) * range.extent(1) + (at[1] - range.first[1])) * range.extent(2) +
                         (at[2] - range.first[2]);
    if (kind == tiling::kind::sharing) share(at[1], at[2], position);
    if (kind == tiling::kind::accumulating) accumulate(position);
    if (kind == tiling::kind::streaming) stream(at[1], position);
  }

  struct outputs {
    std::vector<Sum> sums;
    std::vector<std::uint32_t> bins;
    std::vector<std::int32_t> extremes;
    std::vector<Sum> totals;

    bool operator==(const outputs&) const = default;
  };

 private:
  const std::uint64_t seed_;

 public:
  const tiling::kind kind = std::array{tiling::kind::sharing, tiling::kind::accumulating, tiling::kind::sharing,
                                       tiling::kind::streaming}[seed_ % 4];
  const unsigned rank = std::array{2U, 1U, 2U, 3U, 2U}[seed_ % 5];
  ir::box range;
  outputs results;

 private:
  using sum_var = var<Sum>;

  [[nodiscard]] std::int64_t pick(std::uint64_t choice, std::int64_t below) const {
    return static_cast<std::int64_t>(std::mt19937_64(seed_ * 1000 + choice)() >> 1) % std::max<std::int64_t>(below, 1);
  }
  [[nodiscard]] bool chance(std::uint64_t choice, std::int64_t one_in) const { return pick(choice, one_in) == 0; }

  /// Something that a pass of a loop reads.
  sum_var term(std::int64_t which, const i64& row, const i64& col, const i64& k) {
    const view picks{picks_};
    switch (which) {
      case 0: return yoke::cast<Sum>(view{by_row_}[row * passes_ + k]);
      case 1: return yoke::cast<Sum>(view{by_row_}[k * range.last[1] + row]);
      case 2: return yoke::cast<Sum>(view{by_column_}[k * range.last[2] + col]);
      case 3: return yoke::cast<Sum>(view{by_column_}[col * passes_ + k]);
      case 4: return yoke::cast<Sum>(view{by_pass_}[passes_ - 1 - k]);
      case 5: return yoke::cast<Sum>(view{by_row_}[picks[row] % range.last[1] * passes_ + picks[k] % passes_]);
      case 6: return yoke::cast<Sum>(view{by_item_}[(row + col + k) % range.items()]);
      default: return yoke::cast<Sum>(view{by_pass_}[picks[row + col] / 19'000 + k]);  // Some items leave the array.
    }
  }

  void share(const i64& row, const i64& col, const i64& position) {
    const view sums{results.sums};
    sum_var sum = chance(20, 3) ? sum_var(sums[position]) : sum_var();
    sum_var other;
    const auto pass = [&](const i64& k) {
      const sum_var a = term(pick(21, 2), row, col, k);
      const sum_var b = term(2 + pick(22, 2), row, col, k);
      if (chance(23, 4)) {
        sums[position] += a * b;
      } else {
        sum = (std::is_integral_v<Sum> ? sum * 3 : sum / 2) + a * b;
      }
      if (chance(24, 2)) other += term(4 + pick(25, 4), row, col, k);
      if (chance(26, 5)) if_(a < b, [&] { other += 1; });
      if (chance(27, 5)) if_(k % 3 == 1, [&] { other = other + term(pick(28, 5), row, col, k); });
      if (chance(29, 8)) yoke::atomic_add(view{results.bins}[0], 1U);
    };
    const auto all_passes = [&] {
      if (chance(30, 2)) return for_(pick(31, 3), passes_, 1 + pick(32, 5) / 4, [&](const i64& k) { pass(k); });
      for_(0, static_cast<int>(passes_), [&](const auto& k) { pass(k); });
    };
    if (chance(33, 4)) {
      for_(0, 2, [&](const auto& /*round*/) { all_passes(); });
    } else {
      all_passes();
    }
    // An item that skipped this branch would read before its array.
    if (chance(34, 3)) {
      i64 from = -100'000;
      if_(sum < other, [&] { from = 0; }).else_([&] { from = passes_ - 1; });
      other += yoke::cast<Sum>(view{by_pass_}[from]);
    }
    if (chance(35, 4)) for_(0, col % 3, [&](const auto& k) { other += yoke::cast<Sum>(k); });
    sums[position] += sum + other;
  }

  // Sums of small whole numbers are exact in any order.
  void accumulate(const i64& position) {
    const view bins{results.bins};
    const auto key = yoke::cast<std::int64_t>(view{picks_}[position]);
    if (chance(40, 3)) if_(key % 7 == 0, [] { return_(); });
    const auto count = [&](const i64& k) {
      if (chance(41, 3)) if_((key + k) % 5 == 0, [] { return_(); });
      // With the 1, some items leave the array.
      yoke::atomic_add(bins[(key * 31 + k) % (bins.size() + (chance(42, 4) ? 1 : 0))],
                       yoke::cast<std::uint32_t>(k + 1));
    };
    if (chance(43, 2)) {
      for_(0, key % 3, [&](const i64& j) { for_(0, 2, [&](const i64& k) { count(j + k); }); });
    } else {
      count(0);
    }
    if (chance(44, 2)) yoke::atomic_max(view{results.extremes}[2 + key % 3], yoke::cast<std::int32_t>(key) - 19'000);
    if (chance(45, 2)) if_(key % 2 == 0, [&] { yoke::atomic_add(view{results.totals}[1], yoke::cast<Sum>(key % 5)); });
    if (chance(46, 2)) view{results.sums}[position] += yoke::cast<Sum>(key);
  }

  void stream(const i64& row, const i64& position) {
    const view sums{results.sums};
    const std::int64_t shift = chance(50, 4) ? pick(51, 4) : 0;
    sum_var value = yoke::cast<Sum>(view{by_item_}[position + shift]) + yoke::cast<Sum>(view{by_row_}[row]);
    if (chance(52, 2)) value += yoke::cast<Sum>(view{by_item_}[position + shift + 4]) * sums[position];
    if (chance(53, 3)) if_(value > 100, [&] { value -= 50; });
    if (chance(54, 3)) value += yoke::cast<Sum>(view{by_item_}[view{picks_}[position] % 1200]);
    sums[position] = value;
  }

  std::int64_t passes_ = rank == 1 ? 130 + pick(14, 150) : 34 + pick(14, 20);
  std::vector<In> by_row_, by_column_, by_pass_, by_item_;
  std::vector<std::uint32_t> picks_;
};

template <class In, class Sum>
void try_each_grouping(devices::accelerator& device, std::uint64_t seed, std::map<tiling::kind, int>& runs) {
  SCOPED_TRACE(::testing::Message() << "seed " << seed);
  tileable_kernel<In, Sum> source(seed);
  const ir::box range = source.range;
  std::mt19937_64 random(seed);
  ir::trace recorded = ir::record_trace([&] { source.trace(); });
  std::vector<bool> changing(recorded.values.size());
  for (auto&& flag : changing) flag = seed % 3 == 0 && random() % 4 == 0;
  ir::launch_layout layout;
  ir::find_layout(layout, source.rank, range, recorded.arrays);
  layout.compact = seed % 7 != 0;
  const ir::function plain = ir::to_function(recorded, changing, layout, {});
  for (const detail::memory& array : recorded.arrays)
    recorded.values.push_back(static_cast<std::uint64_t>(array.count));

  const auto before = source.results;
  std::optional<std::string> first_fault;
  for (std::int64_t position = 0; position < range.items(); ++position) {
    const ir::point item = range.item_at(position);
    try {
      ir::interpret(plain, {recorded.values, recorded.arrays}, {item, {item[0] + 1, item[1] + 1, item[2] + 1}}, {},
                    ir::races::ignore);
    } catch (const bounds_error& fault) {
      first_fault = first_fault.value_or(fault.what());
    }
  }
  const auto expected = source.results;

  std::vector<bool> wanted(plain.size());
  for (const ir::access& found :
       ir::find_accesses(plain, ir::outline(plain), {recorded.values, recorded.arrays}, range))
    wanted[found.at] = wanted[found.at] || !found.is_inside;
  const ir::function kernel = ir::guard_accesses(plain, wanted, false);
  const std::unique_ptr<devices::executable> built = device.compile(kernel, {});
  devices::grouping_chooser& chooser = static_cast<devices::accelerator_code&>(*built).chooser();
  for (std::size_t grouping = 0; grouping < chooser.all.count(); ++grouping) {
    // A CPU's driver takes long over each, and the plain code is the same in all.
    const bool is_tiled = grouping < chooser.all.as_planned();
    if (device.info().type == device_type::cpu ? !is_tiled : !is_tiled && random() % 4 != 0) continue;
    source.results = before;
    std::vector<std::uint64_t> values = recorded.values;
    std::vector<detail::memory> arrays = recorded.arrays;
    ir::fault_record faults;
    if (kernel.guards) faults.bind(kernel, range, {}, values, arrays);
    const ir::bindings bound{values, arrays};
    chooser.pin(grouping);
    const std::int64_t split = random() % 2 == 0 ? 0 : static_cast<std::int64_t>(random() >> 1) % range.items();
    for (const auto& [from, to] : {ir::interval{0, split}, ir::interval{split, range.items()}}) {
      if (from == to) continue;
      const ir::footprint regions = ir::find_footprint(kernel, ir::outline(kernel), bound, range, from, to);
      built->run({bound, range, from, to, &regions});
    }
    ASSERT_TRUE(source.results == expected) << "grouping " << grouping << "\n" << ir::to_string(kernel);
    const auto report = [&] {
      if (kernel.guards) faults.throw_if_any(kernel, bound, {});
    };
    ASSERT_EQ(testing::message_of<bounds_error>(report), first_fault.value_or("nothing was thrown"));
    if (!is_tiled) continue;
    // Only a CPU turns a tile down, if vectors would not pay.
    const bool was_built = chooser.choose(*device.connect(), {}, bound, false).tiled != nullptr;
    ASSERT_TRUE(was_built || device.info().type == device_type::cpu) << "grouping " << grouping;
    runs[chooser.all.tilings()[grouping].is] += was_built ? 1 : 0;
  }
}

TEST(random_tiles, a_device_gives_the_interpreters_bits_and_faults_in_every_grouping) {
  devices::accelerator& device = device_under_test();
  const bool is_cpu = device.info().type == device_type::cpu;
  const bool has_floats = device.exactness().why_inexact().empty() && device.info().double_precision;
  std::map<tiling::kind, int> runs;
  for (const std::uint64_t seed : seeds(device.backend_name() == "cuda" ? 8 : 3)) {
    if (seed % 3 == 1 || !has_floats) {
      try_each_grouping<std::uint8_t, std::uint32_t>(device, seed, runs);
    } else if (seed % 9 == 6) {
      try_each_grouping<double, double>(device, seed, runs);
    } else {
      try_each_grouping<float, float>(device, seed, runs);
    }
    if (HasFatalFailure()) return;
  }
  EXPECT_GT(runs[tiling::kind::sharing], 0);
  EXPECT_GT(runs[tiling::kind::accumulating], 0);
  EXPECT_EQ(runs[tiling::kind::streaming] > 0, !is_cpu);
}

}  // namespace
}  // namespace yoke::fuzz

// The host's code for the ends of rows, for steady runs, for narrow ranges and for long kernels.

#include <yoke/cache.hpp>

#include "host/versions.hpp"
#include "simd/long_code.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

using devices::folding;

/// A kernel as the host gets it, with all its versions for one range.
class host_kernel {
 public:
  /// With `has_arguments`, its constants are not compiled in.
  template <class Body>
  host_kernel(unsigned rank, const ir::box& range, const Body& body, bool has_arguments = false) : range_(range) {
    recorded_ = ir::record_trace([&] {
      std::array<detail::operand, ir::dimensions> indices{};
      for (unsigned d = ir::dimensions - rank; d < ir::dimensions; ++d)
        indices[d] = detail::record_parameter(ir::scalar::i64);
      const auto index = [&](unsigned d) { return d < ir::dimensions - rank ? i64() : i64(indices[d]); };
      body(index(0), index(1), index(2));
    });
    ir::launch_layout layout;
    ir::find_layout(layout, rank, range, recorded_.arrays);
    kernel = ir::to_function(recorded_, std::vector<bool>(recorded_.values.size(), has_arguments), layout, {});
    legal = ir::prepare_for_host(kernel);
    plan = simd::plan_lanes(legal, bits);
    kind = devices::chunk_sorter(kernel, plan).kind_of(chunk(0, range.items()));
  }

  [[nodiscard]] std::vector<devices::version> versions() const { return devices::versions_for(kernel, kind, bits); }

  /// In three chunks, which end inside rows.
  void run(const devices::version& wanted) const {
    const simd::cpu_target cpu{simd::this_cpu().name, simd::this_cpu().features, bits};
    const devices::simd_code first("", legal, plan, cpu, {});
    const devices::version_code code("", kernel, kind, wanted, cpu);
    const std::array<std::int64_t, 4> cuts{0, 1, range_.items() / 2 + 1, range_.items()};
    for (std::size_t k = 0; k + 1 < cuts.size(); ++k)
      code.run(chunk(cuts[k], cuts[k + 1]), first, [](const auto& /*bound*/, const auto& /*items*/) { FAIL(); });
  }

  static constexpr unsigned bits = 256;
  ir::function kernel;
  ir::function legal;
  simd::lane_plan plan;
  devices::chunk_kind kind;

 private:
  [[nodiscard]] devices::chunk chunk(std::int64_t from, std::int64_t to) const {
    return {{recorded_.values, recorded_.arrays}, range_, from, to};
  }

  ir::box range_;
  ir::trace recorded_;
};

TEST(host_versions, a_narrow_range_with_flat_accesses_is_flattened_also_if_its_width_is_an_argument) {
  for (const bool has_arguments : {false, true}) {
    std::vector<float> x(std::size_t{101} * 5 * 3, 1);
    const host_kernel made(
        3, {.last = {101, 5, 3}},
        [&](auto p, auto r, auto c) { view{x}[(p * 5 + r) * 3 + c] += sqrt(view{x}[(p * 5 + r) * 3 + c]); },
        has_arguments);
    const devices::version likeliest = made.versions().front();
    EXPECT_THAT(likeliest.foldings, ElementsAre(folding::flatten, folding::flatten));
    made.run(likeliest);
    EXPECT_THAT(x, Each(2));
  }
}

TEST(host_versions, one_whose_accesses_are_not_flat_has_its_columns_jammed_and_all_versions_agree) {
  constexpr std::int64_t rows = 203;
  const auto in = counting<int>(3 * rows);
  std::vector<int> out(std::size_t{3} * rows);
  const host_kernel made(2, {{0, 0, 1}, {1, rows, 4}},
                         [&](auto, auto r, auto c) { view{out}[(c - 1) * rows + r] += view{in}[3 * r + c - 1]; });
  EXPECT_THAT(made.versions().front().foldings, ElementsAre(folding::jam));
  for (const devices::version& each : made.versions()) {
    std::ranges::fill(out, 0);
    made.run(each);
    EXPECT_EQ(out, tabulate<int>(3 * rows, [](auto k) { return k % rows * 3 + k / rows; }));
  }
}

TEST(host_versions, launches_stay_right_while_a_narrow_range_earns_its_versions_and_changes_its_width) {
  std::vector<float> x(600'000);
  std::vector<float> expected(x.size());
  for (int launch = 0; launch < 60; ++launch) {
    const std::int64_t columns = launch % 10 == 9 ? 5 : 3;
    const std::int64_t rows = 100'000 + launch;
    parallel_for(range2{rows, columns}, [&](auto r, auto c) { view{x}[r * columns + c] += sqrt(cast<float>(c * c)); },
                 {.devices = "host"});
    for (std::int64_t k = 0; k < rows * columns; ++k)
      expected[static_cast<std::size_t>(k)] += static_cast<float>(k % columns);
  }
  EXPECT_EQ(x, expected);
}

TEST(host_versions, a_long_running_kernel_tries_other_plans_with_the_same_bits_and_keeps_its_choice) {
  const scratch_folder folder;
  const scoped_variable place("YOKE_CACHE_DIR", folder.path);
  const auto entries = [](std::string_view kind) {
    const cache_summary now = inspect_cache();
    return std::ranges::find(now.sections, kind, &cache_section::kind)->entries;
  };
  const auto in = counting<float>(1'000'003);
  std::vector<float> out(in.size());
  const auto expected = tabulate<float>(std::ssize(in), [](auto k) { return std::sqrt(static_cast<float>(k)) / 3; });
  int compilations = 0;
  do {
    out.back() = 0;
    for (int launch = 0; launch < 8; ++launch)
      compilations +=
          parallel_for(in.size(), [&](auto i) { view{out}[i] = sqrt(view{in}[i]) / 3.0F; }, {.devices = "host"})
              .compilations;
    ASSERT_TRUE(out == expected);
  } while (entries("tuning") == 0);
  EXPECT_GE(entries("host-code"), 2);
  EXPECT_EQ(compilations, 1);
}

TEST(host_versions, a_fault_in_a_folded_range_names_the_users_item) {
  constexpr int rows = 400'000;
  std::vector<int> places(rows, 0);
  std::vector<float> out(std::size_t{3} * rows);
  const std::vector<float> in{1, 2, 3};
  const auto launch = [&] {
    parallel_for(range2{rows, 3}, [&](auto r, auto c) { view{out}[3 * r + c] = view{in}[view{places}[r] + c]; },
                 {.devices = "host"});
  };
  for (int k = 0; k < 40; ++k) launch();
  places[12345] = 1;
  EXPECT_THAT(message_of<bounds_error>(launch), HasSubstr("(at item (12345, 2))"));
}

TEST(host_versions, fields_that_are_known_to_be_neighbours_keep_their_values) {
  struct pair {
    int first, second;
  };
  std::vector<pair> pairs(301);
  for (int k = 0; pair & each : pairs) {
    each = {k, -k};
    ++k;
  }
  const view firsts = view{pairs}.field(&pair::first);
  const view seconds = view{pairs}.field(&pair::second);
  const host_kernel made(1, {.last = {1, 1, 301}}, [&](auto, auto, auto i) { std::swap(seconds[i], firsts[i]); });
  ASSERT_THAT(made.kind.field_offsets, Not(IsEmpty()));
  made.run(made.versions().front());
  for (int k = 0; const pair& each : pairs) {
    EXPECT_EQ(each.first, -k);
    EXPECT_EQ(each.second, k++);
  }
}

TEST(host_versions, wrapped_and_clamped_neighbours_are_read_in_steady_runs) {
  for (const std::int64_t n : {64, 203}) {
    const fenced_memory memory(static_cast<std::size_t>(5 * n) * sizeof(int), fenced_memory::fence::after);
    const view in{memory.as<int>()};
    std::iota(memory.as<int>().begin(), memory.as<int>().end(), 0);
    std::vector<int> out(static_cast<std::size_t>(5 * n));
    const host_kernel made(
        1, {.last = {1, 1, 5 * n}},
        [&](auto, auto, auto i) {
          const auto c = i % n;
          view{out}[i] =
              in[i / n * n + (c + 1) % n] + 1000 * in[i - c + max(c - 3, 0)] + select(c < n - 2, in[i + 2], 7);
        },
        n == 203);
    EXPECT_TRUE(made.plan.steady);
    made.run({});
    EXPECT_EQ(out, tabulate<int>(5 * n, [&](std::int64_t i) {
                const std::int64_t c = i % n;
                return i - c + (c + 1) % n + 1000 * (i - c + std::max<std::int64_t>(c - 3, 0)) +
                       (c < n - 2 ? i + 2 : 7);
              }));
  }
}

TEST(host_versions, so_is_a_clamped_window_that_a_loop_walks) {
  constexpr std::int64_t n = 203;
  const auto in = counting<int>(n);
  std::vector<int> out(n);
  const host_kernel made(1, {.last = {1, 1, n}}, [&](auto, auto, auto i) {
    i32 sum;
    for_(-7, 8, [&](auto k) { sum += view{in}[min(max(i - k, 0), n - 1)] * k; });
    view{out}[i] = sum;
  });
  EXPECT_TRUE(made.plan.steady);
  made.run({});
  EXPECT_EQ(out, tabulate<int>(n, [](std::int64_t i) {
              std::int64_t sum = 0;
              for (std::int64_t k = -7; k < 8; ++k) sum += std::clamp<std::int64_t>(i - k, 0, n - 1) * k;
              return sum;
            }));
}

TEST(host_versions, rows_of_any_length_and_alignment_are_written_exactly) {
  constexpr std::int64_t pitch = 301;
  const auto in = counting<float>(4 * pitch);
  for (const std::int64_t columns : {std::int64_t{263}, std::int64_t{300}}) {
    for (const bool streams : {false, true}) {
      std::vector<float> out(4 * pitch, -1);
      const host_kernel made(2, {{0, 0, 1}, {1, 4, 1 + columns}},
                             [&](auto, auto r, auto c) { view{out}[r * pitch + c] = view{in}[r * pitch + c - 1]; });
      const simd::plan_choices choices{.streams = streams};
      const simd::lane_plan plan = simd::plan_lanes(made.legal, host_kernel::bits, choices);
      EXPECT_TRUE(plan.aligned);
      EXPECT_EQ(plan.streams, streams);
      made.run({.choices = choices});
      EXPECT_EQ(
          out, tabulate<float>(4 * pitch, [&](auto k) { return k % pitch >= 1 && k % pitch <= columns ? k - 1 : -1; }));
    }
  }
}

TEST(host_versions, an_update_in_place_is_made_once_for_each_item_at_any_alignment) {
  std::vector<int> counts(1100);
  for (std::size_t first = 0; first < 9; ++first) {
    const view part = view{counts}.subview(first, counts.size() - first);
    parallel_for(1000 + first, [&](auto i) { part[i] += 1; }, {.devices = "host"});
  }
  EXPECT_EQ(counts, tabulate<int>(1100, [](std::int64_t k) {
              int covering = 0;
              for (std::int64_t first = 0; first < 9; ++first) covering += k >= first && k < 1000 + 2 * first ? 1 : 0;
              return covering;
            }));
}

TEST(host_versions, a_transpose_runs_in_strips) {
  constexpr std::int64_t rows = 37;
  constexpr std::int64_t columns = 301;
  const auto in = counting<int>(rows * columns);
  std::vector<int> out(in.size());
  const host_kernel made(2, {.last = {1, rows, columns}},
                         [&](auto, auto r, auto c) { view{out}[r * columns + c] += view{in}[c * rows + r]; });
  EXPECT_GT(made.plan.strip_columns, 0);
  made.run({});
  EXPECT_EQ(out, tabulate<int>(rows * columns, [](auto k) { return k % columns * rows + k / columns; }));
}

TEST(host_versions, a_long_kernel_is_compiled_in_pieces_of_bounded_length) {
  constexpr int taps = 400;
  const auto in = counting<int>(50 + taps);
  std::vector<int> out(50);
  const host_kernel made(1, {.last = {1, 1, 50}}, [&](auto, auto, auto i) {
    i32 sum;
    for (int k = 0; k < taps; ++k) sum += view{in}[i + k];
    view{out}[i] = sum;
  });
  const std::vector<simd::cut> cuts = simd::find_cuts(made.legal, ir::outline(made.legal), made.plan.heaviest_block);
  EXPECT_GE(std::ranges::count(cuts, true, &simd::cut::ends), 5);
  made.run({});
  EXPECT_EQ(out, tabulate<int>(50, [](auto i) { return taps * i + taps * (taps - 1) / 2; }));
}

}  // namespace
}  // namespace yoke::testing

// Stencils whose indices are not affine: periodic neighbours, colours, and coordinates from a flat position.

#include "accelerator/chunk_plan.hpp"
#include "analysis/footprint.hpp"
#include "api/launching.hpp"
#include "function_ref.hpp"
#include "support/support.hpp"

namespace yoke::testing {
namespace {

constexpr std::int64_t ring = 64;

/// The regions of a kernel over a box of three dimensions, with no device.
class stencil_regions {
 public:
  stencil_regions(const range3& box, support::function_ref<void(const i64&, const i64&, const i64&)> body)
      : call_(runtime::open_launch(box.space(), given_, {})) {
    space_.recorded = ir::record_trace([&] {
      const i64 plane(detail::record_parameter(ir::scalar::i64));
      const i64 row(detail::record_parameter(ir::scalar::i64));
      const i64 col(detail::record_parameter(ir::scalar::i64));
      body(plane, row, col);
    });
    runtime::program shaped(space_.recorded);
    code_ = runtime::bind(shaped, space_, call_);
  }

  /// How many integers a device must be given for the items from `first` up to `last`.
  [[nodiscard]] std::int64_t inputs(std::int64_t first, std::int64_t last) const {
    ir::interval_set bytes;
    for (const ir::alias_footprint& alias : code_->footprint(call_, first, last)) bytes |= devices::needed_by(alias);
    return bytes.total() / 4;
  }

  [[nodiscard]] bool splits_at(std::int64_t cut) const {
    const ir::footprint lower = code_->footprint(call_, 0, cut);
    const ir::footprint upper = code_->footprint(call_, cut, call_.range.items());
    return !ir::find_conflict(std::array{&lower, &upper});
  }

 private:
  options given_{.check_bounds = false};  ///< With guards, the elements that are overwritten are inputs too.
  runtime::workspace space_;
  runtime::launch call_;
  std::shared_ptr<runtime::kernel_state> code_;
};

using neighbour = i64 (*)(const i64&);

const std::array<neighbour, 11> periodic_neighbours{
    [](const i64& i) -> i64 { return (i + 1) % ring; },
    [](const i64& i) -> i64 { return (i + ring - 1) % ring; },
    [](const i64& i) -> i64 { return ((i - 1) % ring + ring) % ring; },
    [](const i64& i) -> i64 { return (i32(i) + 1) % 64; },
    [](const i64& i) -> i64 { return (u64(i) - 1U) % 64U; },
    [](const i64& i) -> i64 { return (i - 1) & (ring - 1); },
    [](const i64& i) -> i64 { return select(i == 0, ring - 1, i - 1); },
    [](const i64& i) -> i64 { return select(i + 1 < ring, i + 1, 0); },
    [](const i64& i) -> i64 { return select(i != ring - 1, i + 1, 0); },
    [](const i64& i) -> i64 { return i + 1 - ring * i64(i == ring - 1); },
    [](const i64& i) -> i64 {
      i64 next = i - 1;
      if_(next < 0, [&] { next += ring; });
      return next;
    }};

TEST(stencils, a_periodic_neighbour_adds_only_a_halo_however_it_is_written) {
  constexpr std::int64_t area = ring * ring;
  std::vector<int> source(area * ring);
  std::vector<int> target(area * ring);
  const view<const int> in = source;
  const view<int> out = target;
  for (std::size_t k = 0; k < periodic_neighbours.size(); ++k) {
    SCOPED_TRACE(k);
    const neighbour next = periodic_neighbours[k];
    const auto expect_halo = [](const stencil_regions& regions, std::int64_t slab) {
      for (const std::int64_t first : {0, 20, 48})
        EXPECT_THAT(regions.inputs(first * slab, (first + 16) * slab),
                    AllOf(::testing::Ge(17 * slab), ::testing::Lt(19 * slab)));
    };
    const auto at = [](const i64& z, const i64& y, const i64& x) -> i64 { return (z * ring + y) * ring + x; };
    const auto line = [&](const i64&, const i64&, const i64& x) { out[x] = in[x] + in[next(x)]; };
    const auto plane = [&](const i64& z, const i64& y, const i64& x) {
      out[at(z, y, x)] = in[at(z, y, next(x))] + in[at(z, next(y), next(x))];
    };
    const auto volume = [&](const i64& z, const i64& y, const i64& x) {
      out[at(z, y, x)] = in[at(z, next(y), x)] + in[at(next(z), y, next(x))];
    };
    const auto flat = [&](const i64& z, const i64&, const i64& i) {
      out[i] = in[at(z, i / ring, next(i % ring))] + in[at(z, next(i / ring), i % ring)];
    };
    expect_halo({{1, 1, ring}, line}, 1);
    expect_halo({{1, ring, ring}, plane}, ring);
    expect_halo({{ring, ring, ring}, volume}, area);
    expect_halo({{1, 1, area}, flat}, ring);
  }
}

TEST(stencils, a_sweep_in_place_splits_only_if_it_reads_the_other_colour) {
  constexpr std::int64_t pitch = ring + 2;
  std::vector<int> cells(pitch * pitch);
  for (const std::int64_t reach : {pitch, pitch + 1}) {
    const view<int> u = reach == pitch ? view{cells} : racy(view{cells});
    const auto relax = [&](const i64& y, const i64& x) {
      const i64 at = (y + 1) * pitch + x + 1;
      u[at] = u[at - 1] + u[at + 1] + u[at - reach] + u[at + reach];
    };
    const auto expect_split = [&](const stencil_regions& regions) {
      for (const std::int64_t cut : {10 * ring, 10 * ring + 7})
        EXPECT_EQ(regions.splits_at(cut), reach == pitch) << cut;
    };
    const auto guarded = [&](const i64&, const i64& y, const i64& x) { if_((y + x) % 2 == 1, [&] { relax(y, x); }); };
    const auto leaving = [&](const i64&, const i64& y, const i64& x) {
      if_(((y ^ x) & 1) != 0, [] { return_(); });
      relax(y, x);
    };
    const auto packed = [&](const i64&, const i64& y, const i64& x) { relax(y, 2 * x + (y + 1) % 2); };
    const auto flat = [&](const i64& z, const i64&, const i64& i) { guarded(z, i / ring, i % ring); };
    expect_split({{1, ring, ring}, guarded});
    expect_split({{1, ring, ring}, leaving});
    expect_split({{1, ring, ring / 2}, packed});
    expect_split({{1, 1, ring * ring}, flat});
  }
}

/// Red-black sweeps over a torus. Returns the grid, and the last sweep's report.
std::pair<std::vector<unsigned>, report> relax_torus(const options& settings) {
  buffer<unsigned> u(tabulate<unsigned>(ring * ring, [](auto k) { return k * k; }));
  report last;
  for (int sweep = 0; sweep < 8; ++sweep) {
    const auto kernel = [&](const i64& y, const i64& x) {
      if_((y + x) % 2 == sweep % 2, [&] {
        u[y * ring + x] +=
            u[(y + 1) % ring * ring + x] + 3 * u[(y + ring - 1) % ring * ring + x] + 5 * u[y * ring + (x + 1) % ring];
      });
    };
    last = parallel_for(range2{ring, ring}, kernel, settings);
  }
  return {u.to_vector(), last};
}

TEST(stencils, devices_share_red_black_sweeps_over_a_torus_and_move_only_halos) {
  const std::vector<unsigned> expected = relax_torus({.devices = "host"}).first;
  const auto [grid, last] = relax_torus({.devices = "all", .schedule = schedule::even});
  EXPECT_EQ(grid, expected);
  ASSERT_EQ(last.shares.size(), 3U) << to_string(last);
  for (const share& part : last.shares) {
    EXPECT_LE(part.bytes_to_device, 3 * ring * 4) << part.device;
    EXPECT_LE(part.bytes_from_device, 6 * ring * 4) << part.device;
  }
  for (const char* copies : {"1", "0"}) {
    const scoped_variable setting("YOKE_FORCE_COPIES", copies);
    for (const schedule how : {schedule::adaptive, schedule::farm})
      EXPECT_EQ(relax_torus({.devices = "all", .schedule = how}).first, expected);
  }
}

TEST(stencils, a_reduction_over_a_box_splits_though_it_stores) {
  constexpr std::int64_t inner = 150;
  constexpr std::int64_t pitch = inner + 2;
  const buffer<int> old(counting<int>(pitch * pitch));
  buffer<int> next(pitch * pitch);
  report done;
  const auto kernel = [&](const i64& y, const i64& x) -> i32 {
    const i64 at = (y + 1) * pitch + x + 1;
    next[at] = old[at + pitch];
    return next[at] - old[at];
  };
  const options settings{.devices = "all", .schedule = schedule::even, .report_to = &done};
  EXPECT_EQ(parallel_reduce(range2{inner, inner}, sum, kernel, settings), inner * inner * pitch);
  EXPECT_EQ(done.shares.size(), 3U) << to_string(done);
  const auto is_inner = [](std::int64_t k) { return k >= 1 && k <= inner; };
  EXPECT_EQ(next.to_vector(), tabulate<int>(pitch * pitch, [&](auto k) {
              return is_inner(k / pitch) && is_inner(k % pitch) ? k + pitch : 0;
            }));
}

}  // namespace
}  // namespace yoke::testing

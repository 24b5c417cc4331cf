// How the time to compile grows with a kernel's length: filters that a plain C++ loop has unrolled, at two lengths. An
// argument sets the shorter, and a second chooses the filters whose names contain it.

#include <fmt/format.h>

#include <ctime>
#include <functional>
#include <yoke/yoke.hpp>

#include "analysis/footprint.hpp"
#include "opencl_c/opencl_source.hpp"
#include "passes/passes.hpp"
#include "ptx/ptx_source.hpp"

namespace {

using namespace yoke;

constexpr int items = 1000;
constexpr int longer_by = 8;

double processor_seconds(const std::function<void()>& work) {
  const std::clock_t began = std::clock();
  work();
  return static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
}

/// The seconds of a first launch on the host; of tracing, regions and OpenCL C; and of PTX.
template <class Body>
std::array<double, 3> seconds_to_compile(const Body& body) {
  ir::function kernel;
  const auto for_opencl = [&] {
    ir::trace recorded = ir::record_trace([&] { body(i64(detail::record_index())); });
    const ir::box range{.last = {1, 1, items}};
    ir::launch_layout layout;
    ir::find_layout(layout, 1, range, recorded.arrays);
    kernel = ir::to_function(recorded, {}, layout, {});
    for (const detail::memory& array : recorded.arrays)
      recorded.values.push_back(static_cast<std::uint64_t>(array.count));
    ir::find_footprint(kernel, ir::outline(kernel), {recorded.values, recorded.arrays}, range, 0, items / 2);
    ir::to_opencl(kernel, false);
  };
  return {processor_seconds([&] { parallel_for(items, body, {.devices = "host"}); }), processor_seconds(for_opencl),
          processor_seconds([&] { ptx::to_ptx(ptx::plan_threads(kernel)); })};
}

void time_all(int argc, char** argv) {
  setenv("YOKE_CACHE_MB", "0", 1);
  const int shorter = argc > 1 ? std::stoi(argv[1]) : 500;
  const std::string_view wanted = argc > 2 ? argv[2] : "";
  const buffer<float> x(items + longer_by * shorter + 1);
  const buffer<int> order(x.size());
  buffer<float> out(items * (longer_by * shorter + 1));
  const auto time = [&](std::string_view name, const auto& tap) {
    if (name.find(wanted) == std::string_view::npos) return;
    const auto filter = [&](int taps) {
      return seconds_to_compile([&](const i64& i) {
        f32 sum = x[i];
        for (int k = 1; k <= taps; ++k) tap(sum, i, k);
        out[i] = sum;
      });
    };
    filter(1);
    const std::array<double, 3> few = filter(shorter);
    const std::array<double, 3> many = filter(longer_by * shorter);
    fmt::print("| {} |", name);
    for (std::size_t k = 0; k < few.size(); ++k)
      fmt::print(" {:.0f}, {:.0f} ({:.1f}) |", 1e3 * few[k], 1e3 * many[k], many[k] / few[k]);
    fmt::print("\n");
  };
  fmt::print("| ms for {} and {} taps | The host | OpenCL C | PTX |\n|---|---|---|---|\n", shorter,
             longer_by * shorter);
  time("A load", [&](f32& sum, const i64& i, int k) { sum += x[i + k]; });
  time("A load and a weight", [&](f32& sum, const i64& i, int k) { sum += x[i + k] * static_cast<float>(k); });
  time("A store", [&](f32& sum, const i64& i, int k) { out[k * items + i] = sum += x[i + k]; });
  time("A branch", [&](f32& sum, const i64& i, int k) { if_(x[i + k] > sum, [&] { sum += 1.0F; }); });
  time("A periodic load", [&](f32& sum, const i64& i, int k) { sum += x[(i + k) % items]; });
  time("A guarded gather", [&](f32& sum, const i64& i, int k) { sum += x[order[i + k]]; });
}

}  // namespace

int main(int argc, char** argv) try {
  time_all(argc, argv);
  return 0;
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}

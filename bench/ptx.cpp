// How long it takes to make a kernel's PTX from its IR. No card or toolkit is needed.

#include <fmt/format.h>

#include <algorithm>
#include <yoke/yoke.hpp>

#include "clock.hpp"
#include "passes/passes.hpp"
#include "ptx/ptx_source.hpp"

namespace {

using namespace yoke;

constexpr std::int64_t items = 4096;

template <class Body>
void time_ptx(const char* name, const Body& body) {
  const ir::trace recorded = ir::record_trace([&] { body(i64(detail::record_index())); });
  ir::launch_layout layout;
  ir::find_layout(layout, 1, {.last = {1, 1, items}}, recorded.arrays);
  const ir::function kernel = ir::to_function(recorded, {}, layout, {});
  std::vector<double> milliseconds;
  for (int round = 0; round < 21; ++round) {
    const support::clock::time_point began = support::clock::now();
    ptx::to_ptx(ptx::plan_threads(kernel));
    milliseconds.push_back(1e3 * support::seconds_between(began, support::clock::now()));
  }
  const double first = milliseconds.front();
  std::ranges::sort(milliseconds);
  fmt::print("| {} | {:.1f} | {:.1f} |\n", name, first, milliseconds[milliseconds.size() / 2]);
}

}  // namespace

int main() {
  buffer<float> x(items);
  buffer<float> y(items);
  buffer<float> out(items);
  fmt::print("| ms | First | Median |\n|---|---|---|\n");
  time_ptx("Triad", [&](const i64& i) { out[i] = x[i] + 0.5F * y[i]; });
  time_ptx("`exp`, `sin` and `log`", [&](const i64& i) { out[i] = exp(-x[i]) * sin(x[i]) + log(x[i]); });
  time_ptx("N-body", [&](const i64& i) {
    f32 pull;
    for_(0, items, [&](const i64& j) {
      const f32 square = (x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i]) + 0.01F;
      pull += (x[j] - x[i]) / (square * sqrt(square));
    });
    out[i] = pull;
  });
}

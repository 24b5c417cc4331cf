// Plain kernels on an accelerator, beside the host's code for the same lambda. Their data is in buffers, so on both
// sides it is already in its place. The first argument names the device, and a second picks kernels by their name.

#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "one_core_each.hpp"

namespace {

using yoke::f32;
using floats = yoke::buffer<float>;
using words = yoke::buffer<std::uint32_t>;

std::string device = "opencl:0";
std::string wanted;

/// Each side has its own copy of the inputs and of the results.
template <class In, class Out>
struct side {
  yoke::buffer<In> a, b;
  yoke::buffer<Out> out;
  yoke::options settings;
};

template <class In, class Out, class Launch>
void beside_the_host(std::string_view name, std::size_t inputs, std::size_t results, const Launch& launch) {
  if (name.find(wanted) == std::string_view::npos) return;
  const std::vector<In> all = bench::random_elements<In>();
  const std::vector<In> a(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(inputs));
  const std::vector<In> b(a.rbegin(), a.rend());
  const auto side_on = [&](const std::string& id) {
    return side<In, Out>{yoke::buffer<In>(a), yoke::buffer<In>(b), yoke::buffer<Out>(results), {.devices = id}};
  };
  side<In, Out> own = side_on(device);
  side<In, Out> peer = side_on("host");
  bench::duel(
      name, 7, [&] { launch(own.a, own.b, own.out, own.settings); },
      [&] { launch(peer.a, peer.b, peer.out, peer.settings); },
      [&] { return own.out.to_vector() == peer.out.to_vector(); });
}

void time_shared_loads() {
  for (const int n : {1024, 1000}) {
    const std::size_t count = static_cast<std::size_t>(n) * static_cast<std::size_t>(n);
    const auto product = [&](floats& a, floats& b, floats& c, const yoke::options& settings) {
      const auto element = [&](auto row, auto col) {
        f32 sum;
        yoke::for_(0, n, [&](auto k) { sum += a[row * n + k] * b[k * n + col]; });
        c[row * n + col] = sum;
      };
      yoke::parallel_for(yoke::range2{n, n}, element, settings);
    };
    beside_the_host<float, float>(fmt::format("Product of {}²", n), count, count, product);
  }
  constexpr std::int64_t points = 2048;
  constexpr std::int64_t width = 64;
  const auto distances = [&](floats& a, floats& b, floats& out, const yoke::options& settings) {
    const auto distance = [&](auto i, auto j) {
      f32 sum;
      yoke::for_(0, width, [&](auto k) { sum += abs(a[i * width + k] - b[j * width + k]); });
      out[i * points + j] = sum;
    };
    yoke::parallel_for(yoke::range2{points, points}, distance, settings);
  };
  beside_the_host<float, float>("Distances of 2,048 points in 64 dimensions", points * width, points * points,
                                distances);
  constexpr int bodies = 8192;
  const auto pulls = [&](floats& x, floats& y, floats& out, const yoke::options& settings) {
    const auto pull_on = [&](auto i) {
      f32 ax;
      f32 ay;
      yoke::for_(0, bodies, [&](auto j) {
        const f32 dx = x[j] - x[i];
        const f32 dy = y[j] - y[i];
        const f32 square = dx * dx + dy * dy + 0.01F;
        const f32 pull = 1.0F / (square * sqrt(square));
        ax += dx * pull;
        ay += dy * pull;
      });
      out[i] = ax;
      out[bodies + i] = ay;
    };
    yoke::parallel_for(bodies, pull_on, settings);
  };
  beside_the_host<float, float>("N-body of 8,192", bodies, std::size_t{2} * bodies, pulls);
}

void time_accumulators() {
  for (const unsigned bits : {8U, 16U}) {
    const auto histogram = [&](words& keys, words& /*unused*/, words& bins, const yoke::options& settings) {
      yoke::parallel_for(keys.size(), [&](auto i) { yoke::atomic_add(bins[keys[i] >> (32 - bits)], 1U); }, settings);
    };
    beside_the_host<std::uint32_t, std::uint32_t>(fmt::format("Histogram of 10⁷ in {} bins", 1U << bits),
                                                  bench::elements, std::size_t{1} << bits, histogram);
  }
  const auto count_odd = [&](words& keys, words& /*unused*/, words& odd, const yoke::options& settings) {
    yoke::parallel_for(keys.size(), [&](auto i) { yoke::atomic_add(odd[0], keys[i] & 1U); }, settings);
  };
  beside_the_host<std::uint32_t, std::uint32_t>("A total of 10⁷ by atomics", bench::elements, 1, count_odd);
}

void time_group_shapes() {
  constexpr std::int64_t side_length = 2048;
  constexpr std::size_t count = side_length * side_length;
  const auto transpose = [&](floats& in, floats& /*unused*/, floats& out, const yoke::options& settings) {
    const auto move = [&](auto row, auto col) { out[row * side_length + col] = in[col * side_length + row]; };
    yoke::parallel_for(yoke::range2{side_length, side_length}, move, settings);
  };
  beside_the_host<float, float>("Transpose of 2048²", count, count, transpose);
  constexpr std::int64_t rows = 1 << 20;
  const auto narrow = [&](floats& a, floats& b, floats& out, const yoke::options& settings) {
    const auto add = [&](auto row, auto col) { out[row * 3 + col] = a[row * 3 + col] + b[row * 3 + col]; };
    yoke::parallel_for(yoke::range2{rows, 3}, add, settings);
  };
  beside_the_host<float, float>("Sum of two arrays, in 3 columns", 3 * rows, 3 * rows, narrow);
}

int time_all(int argc, char** argv) {
  if (argc > 1) device = argv[1];
  if (argc > 2) wanted = argv[2];
  fmt::print("| ms | {} | The host | Ratio |\n|---|---|---|---|\n", device);
  time_shared_loads();
  time_accumulators();
  time_group_shapes();
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(time_all, argc, argv); }

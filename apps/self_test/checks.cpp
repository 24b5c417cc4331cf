#include <random>
#include <yoke/yoke.hpp>

#include "self_test/self_test.hpp"

namespace self_test {
namespace {

using yoke::cast;
using yoke::i64;
using yoke::options;
using yoke::view;

/// No multiple of any vector or work-group.
constexpr std::int64_t count = 4099;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Integers of every size, with the ends of their type, or reals from -8 to 8.
template <class T>
std::vector<T> samples(std::int64_t how_many = count + 1) {
  std::mt19937_64 random(1);
  std::vector<T> values(static_cast<std::size_t>(how_many));
  for (T& value : values) {
    const auto bits = static_cast<std::int64_t>(random());
    value = std::is_integral_v<T> ? static_cast<T>(bits >> random() % 64)
                                  : static_cast<T>(static_cast<double>(bits) * 0x1p-60);
  }
  if (std::is_integral_v<T>)
    std::ranges::copy(std::array<T, 4>{std::numeric_limits<T>::min(), T(-1), 0, std::numeric_limits<T>::max()},
                      values.begin());
  return values;
}

/// Stores each result that `formulas` gives for two neighbouring samples.
template <class T, class Formulas>
std::string for_pairs(const options& settings, const Formulas& formulas) {
  constexpr std::int64_t most_results = 16;
  const std::vector<T> given = samples<T>();
  std::vector<T> results(count * most_results);
  const view in{given};
  const view out{results};
  const auto kernel = [&](const i64& i) {
    const std::vector<yoke::var<T>> all = formulas(in[i], in[i + 1]);
    for (std::int64_t k = 0; const auto& each : all) out[i * most_results + k++] = each;
  };
  yoke::parallel_for(count, kernel, settings);
  return bytes_of(results);
}

template <class T>
std::string integers(const options& settings) {
  using value = yoke::var<T>;
  return for_pairs<T>(settings, [](const value& a, const value& b) -> std::vector<value> {
    return {a * b + a,
            a / b,
            a % b,
            a << b,
            a >> b,
            rotl(a, b),
            popcount(a),
            min(a, b) ^ ~b,
            cast<std::int8_t>(a) * cast<std::uint16_t>(b),
            a / 7,
            -a};
  });
}

template <class T>
std::string reals(const options& settings) {
  using value = yoke::var<T>;
  return for_pairs<T>(settings, [](const value& a, const value& b) -> std::vector<value> {
    return {a * b + a,
            a / b,
            sqrt(abs(a)),
            fma(a, b, a),
            round(a),
            cast<int>(a * T(1e9)),
            a * std::numeric_limits<T>::min(),
            exp(a),
            log(abs(b)),
            sin(a * 1000),
            pow(abs(a), b),
            erf(a)};
  });
}

std::string control(const options& settings) {
  using yoke::u32;
  return for_pairs<std::uint32_t>(settings, [](const u32& a, const u32& b) -> std::vector<u32> {
    const yoke::table<std::uint32_t> primes{2, 3, 5, 7};
    yoke::array<std::uint32_t, 8> seen;
    u32 n = a % 200;
    yoke::while_([&] { return n > 1; },
                 [&] {
                   seen[n % 8] += primes[n % 4];
                   yoke::if_(n == b % 64, [] { yoke::break_(); }).else_if_(n % 2 == 0, [&] { n /= 2; }).else_([&] {
                     n = 3 * n + 1;
                   });
                 });
    return {n, seen[b % 8], yoke::random_stream(a, b).bits()};
  });
}

std::string buffers(const options& settings) {
  constexpr std::int64_t side = 67;
  yoke::buffer<std::uint32_t> now(samples<std::uint32_t>(side * side));
  yoke::buffer<std::uint32_t> next(now.size());
  for (int step = 0; step < 4; ++step, std::swap(now, next)) {
    const auto kernel = [&](const i64& row, const i64& col) {
      const i64 at = row * side + col;
      next[step % 2 == 0 ? at : col * side + row] = now[at - side] + now[at + side] + (now[at - 1] ^ now[at + 1]);
    };
    yoke::parallel_for(yoke::range2{yoke::range{1, side - 1}, yoke::range{1, side - 1}}, kernel, settings);
  }
  return bytes_of(now.to_vector());
}

std::string atomics(const options& settings) {
  const std::vector<int> given = samples<int>();
  std::vector<int> results(32);
  const view in{given};
  const auto sums = view{results}.subview(0, 16);
  const auto maxima = view{results}.subview(16, 16);
  yoke::parallel_for(
      count, [&](const i64& i) { atomic_add(sums[in[i] & 15], 1), atomic_max(maxima[i & 15], in[i]); }, settings);
  return bytes_of(results);
}

std::string teams(const options& settings) {
  constexpr std::int64_t members = 300;
  std::vector<std::uint32_t> values = samples<std::uint32_t>(8 * members);
  const yoke::view2 rows{values, 8, members};
  const auto kernel = [&](const yoke::team<1>& team, const i64& row) {
    yoke::team_array<std::uint32_t, 16> bits;
    yoke::per_member<std::uint32_t> own;
    team.each([&](const i64& member) { own = rows(row, member); });
    yoke::for_(0, row % 3, [&](const i64& /*pass*/) {
      team.each([&](const i64& /*member*/) { atomic_xor(bits[own % 16], own); });
      team.each([&](const i64& member) { own += bits[member % 16]; });
    });
    const yoke::u32 total = team.exclusive_scan(own, yoke::sum);
    team.each([&](const i64& member) { rows(row, member) = own ^ total; });
  };
  yoke::parallel_for(yoke::teams{8, members}, kernel, settings);
  return bytes_of(values);
}

std::string reductions(const options& settings) {
  const std::vector<float> given = samples<float>(20 * count);
  const view in{given};
  const auto element = [&](const i64& i) { return in[i]; };
  const auto [least, where] = yoke::parallel_reduce(in.size(), yoke::argmin, element, settings);
  return bytes_of(
      std::vector{least, static_cast<float>(where), yoke::parallel_reduce(in.size(), yoke::sum, element, settings)});
}

std::string scans(const options& settings) {
  std::vector<std::uint32_t> totals = samples<std::uint32_t>(20 * count);
  std::vector<std::uint32_t> odd(totals.size());
  yoke::inclusive_scan(totals, totals, yoke::sum, settings);
  odd.resize(yoke::copy_if(totals, odd, [](const auto& total) { return total % 2 == 1; }, settings));
  return bytes_of(totals) + bytes_of(odd);
}

std::string sorts(const options& settings) {
  std::vector<int> keys = samples<int>(20 * count);
  std::vector<std::int64_t> values = samples<std::int64_t>(20 * count);
  std::vector<std::int64_t> lowest(std::size_t{20} * 3);
  yoke::smallest(keys, yoke::segments::rows(20, count), 3, lowest, settings);
  yoke::sort_by_key(keys, values, settings);
  return bytes_of(lowest) + bytes_of(keys) + bytes_of(values);
}

/// Large enough that the device with the most units runs them in tiles.
std::string tiles(const options& settings) {
  constexpr std::int64_t depth = 67;
  constexpr std::int64_t rows = 131;
  std::size_t units = 1;
  for (const yoke::device_info& device : yoke::discover_platform().devices) {
    if (device.id != "host") units = std::max(units, device.units.size());
  }
  const auto columns = static_cast<std::int64_t>(128 * units + 3);
  const yoke::buffer<std::uint32_t> given(samples<std::uint32_t>(depth * (rows + columns)));
  yoke::buffer<std::uint32_t> product(rows * columns);
  const auto multiply = [&](const i64& row, const i64& col) {
    yoke::u32 total;
    yoke::for_(0, depth,
               [&](const i64& k) { total += given[row * depth + k] * given[rows * depth + k * columns + col]; });
    product[row * columns + col] = total;
  };
  yoke::parallel_for(yoke::range2{rows, columns}, multiply, settings);
  yoke::buffer<std::uint32_t> bins(256);
  yoke::parallel_for(product.size(), [&](const i64& i) { atomic_add(bins[product[i] >> 24], 1U); }, settings);
  return bytes_of(product.to_vector()) + bytes_of(bins.to_vector());
}

/// So many short launches are queued, and on CUDA become a graph whose constants change.
std::string batches(const options& settings) {
  options unreported = settings;
  unreported.report_to = nullptr;
  yoke::buffer<std::uint32_t> now(samples<std::uint32_t>(257));
  yoke::buffer<std::uint32_t> next(now.size());
  std::uint32_t step = 0;
  const auto steps = [&] {
    for (int k = 0; k < 8; ++k, ++step, std::swap(now, next)) {
      yoke::parallel_for(now.size() - 1, [&](const i64& i) { next[i] = now[i + 1] + step; }, unreported);
      yoke::parallel_for(now.size() - 1, [&](const i64& i) { next[i] *= 3U; }, unreported);
    }
  };
  for (int round = 0; round < 8; ++round) {
    yoke::report done = yoke::batch(steps);
    // A failure in any round must be seen.
    if (settings.report_to != nullptr && settings.report_to->failures.empty()) *settings.report_to = std::move(done);
  }
  return bytes_of(now.to_vector());
}

}  // namespace

std::span<const check> all_checks() {
  static const std::vector<check> all{{"32-bit integers", integers<std::int32_t>},
                                      {"64-bit integers", integers<std::int64_t>},
                                      {"floats", reals<float>, true},
                                      {"doubles", reals<double>, true},
                                      {"branches and loops", control},
                                      {"buffers and halos", buffers},
                                      {"atomics", atomics},
                                      {"teams", teams},
                                      {"reductions", reductions, true},
                                      {"scans", scans},
                                      {"sorts", sorts},
                                      {"tiles", tiles, false, true},
                                      {"batches", batches}};
  return all;
}

}  // namespace self_test

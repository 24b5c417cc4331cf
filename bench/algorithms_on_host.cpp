// Reductions, scans, sorts and histograms on the host, beside oneTBB's.

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/parallel_sort.h>

#include <numeric>
#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "one_core_each.hpp"

namespace {

using bench::elements;
using interval = tbb::blocked_range<std::size_t>;

constexpr int quick_rounds = 101;

/// Floating-point sums differ with their order.
template <class T>
bool are_close(T a, T b) {
  return std::is_integral_v<T> ? a == b : std::abs(static_cast<double>(a) / static_cast<double>(b) - 1) < 1e-2;
}

// The peer's loop keeps a sum for each lane, so that g++ vectorises it for floating point too.
template <class T>
void time_sum(std::string_view name) {
  const std::vector<T> values = bench::random_elements<T>();
  using total_type = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto add_interval = [&](const interval& part, total_type total) {
    std::array<total_type, 256 / sizeof(total_type)> lanes{};
    std::size_t at = part.begin();
    for (; at + lanes.size() <= part.end(); at += lanes.size()) {
      for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] += values[at + k];
    }
    return std::accumulate(values.data() + at, values.data() + part.end(),
                           std::reduce(lanes.begin(), lanes.end(), total));
  };
  total_type own{};
  total_type peer{};
  bench::duel(
      name, quick_rounds,
      [&] { own = yoke::parallel_reduce(elements, yoke::sum, [&](auto i) { return yoke::view{values}[i]; }); },
      [&] { peer = tbb::parallel_reduce(interval(0, elements, 4096), total_type{}, add_interval, std::plus()); },
      [&] { return are_close(own, peer); });
}

void time_argmin() {
  const std::vector<float> values = bench::random_elements<float>();
  using found = std::pair<float, std::size_t>;
  const auto search = [&](const interval& part, found best) {
    for (std::size_t k = part.begin(); k < part.end(); ++k) {
      if (values[k] < best.first) best = {values[k], k};
    }
    return best;
  };
  std::int64_t own = 0;
  found peer;
  bench::duel(
      "Argmin, `float`", quick_rounds,
      [&] { own = yoke::parallel_reduce(elements, yoke::argmin, [&](auto i) { return yoke::view{values}[i]; }).index; },
      [&] { peer = tbb::parallel_reduce(interval(0, elements, 4096), found{2, 0}, search, std::ranges::min); },
      [&] { return std::cmp_equal(own, peer.second); });
}

template <class T>
void time_scan(std::string_view name) {
  const std::vector<T> values = bench::random_elements<T>();
  std::vector<T> own(elements);
  std::vector<T> peer(elements);
  const auto scan_interval = [&](const interval& part, T total, bool writes) {
    if (!writes) return std::reduce(values.data() + part.begin(), values.data() + part.end(), total);
    for (std::size_t k = part.begin(); k < part.end(); ++k) peer[k] = total += values[k];
    return total;
  };
  bench::duel(
      name, quick_rounds, [&] { yoke::inclusive_scan(values, own, yoke::sum); },
      [&] { tbb::parallel_scan(interval(0, elements, 4096), T{}, scan_interval, std::plus()); },
      [&] { return are_close(own.back(), peer.back()); });
}

template <class Key>
void time_sort(std::string_view name) {
  const std::vector<Key> unsorted = bench::random_elements<Key>();
  std::vector<Key> keys;
  std::vector<std::uint32_t> values(elements);
  using record = std::pair<Key, std::uint32_t>;
  std::vector<record> records(elements);
  const auto reset = [&] {
    keys = unsorted;
    for (std::uint32_t k = 0; k < elements; ++k) records[k] = {keys[k], values[k] = k};
  };
  bench::duel(
      name, 5, [&] { yoke::sort_by_key(keys, values); },
      [&] { tbb::parallel_sort(records, [](const record& a, const record& b) { return a.first < b.first; }); },
      [&] { return std::ranges::equal(keys, records, {}, {}, &record::first); }, reset);
}

template <class T>
void time_histogram(std::string_view name) {
  const std::vector<T> values = bench::random_elements<T>();
  constexpr std::size_t bins = 256;
  using counts = std::array<int, bins>;
  counts own{};
  counts peer{};
  const auto bin_of = [](const auto& value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      return value * 255.0F;
    }
  };
  const auto with_yoke = [&] {
    own = {};
    yoke::parallel_for(elements, [&](auto i) {
      yoke::atomic_add(yoke::view{own}[yoke::cast<int>(bin_of(yoke::view{values}[i]))], 1);
    });
  };
  const auto with_tbb = [&] {
    tbb::enumerable_thread_specific<counts> by_thread(counts{});
    tbb::parallel_for(interval(0, elements, 4096), [&](const interval& part) {
      int* local = by_thread.local().data();
      for (const T value : std::span(values).subspan(part.begin(), part.size()))
        ++local[static_cast<int>(bin_of(value))];
    });
    peer = {};
    for (const counts& local : by_thread) std::ranges::transform(local, peer, peer.begin(), std::plus());
  };
  bench::duel(name, quick_rounds, with_yoke, with_tbb, [&] { return own == peer; });
}

int run(int /*argc*/, char** /*argv*/) {
  setenv("YOKE_DEVICES", "host", 1);
  fmt::print("| ms | Yoke | oneTBB | Ratio |\n|---|---|---|---|\n");
  time_sum<std::uint32_t>("Sum, `uint32_t`");
  time_sum<float>("Sum, `float`");
  time_sum<double>("Sum, `double`");
  time_argmin();
  time_scan<std::uint32_t>("Scan, `uint32_t`");
  time_scan<float>("Scan, `float`");
  time_histogram<std::uint8_t>("Histogram of bytes");
  time_histogram<float>("Histogram of floats");
  time_sort<std::uint32_t>("Sort by `uint32_t`");
  time_sort<float>("Sort by `float`");
  time_sort<std::uint64_t>("Sort by `uint64_t`");
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return bench::guarded(run, argc, argv); }

#include <atomic>
#include <thread>

#include "algorithms/scan.hpp"
#include "host/threads.hpp"
#include "ir/float_mode.hpp"

namespace yoke::runtime {
namespace {

using detail::fold_kind;
using ir::op;
using ir::scalar;

template <class T, op Effect>
struct scanner {
  static constexpr scalar type = detail::scalar_of<T>();

  static T identity() { return Effect == op::add ? T{} : detail::from_bits<T>(ir::identity_of(Effect, type)); }
  static T combine(T a, T b) { return Effect == op::add ? a + b : Effect == op::min ? std::min(a, b) : std::max(a, b); }

  /// Folds a tile from `carry`, calls `emit(k, exclusive result, inclusive result)` for each element, and returns the
  /// tile's own total.
  template <class Emit>
  static T walk(const T* from, std::int64_t count, T carry, const Emit& emit) {
    const T start = identity();
    T runs = start;
    const auto run = [&](std::int64_t first, std::int64_t length) {
      T so_far = start;
#pragma GCC unroll 16
      for (std::int64_t k = first; k < first + length; ++k) {
        const T next = combine(so_far, from[k]);
        emit(k, combine(carry, combine(runs, so_far)), combine(carry, combine(runs, next)));
        so_far = next;
      }
      runs = combine(runs, so_far);
    };
    std::int64_t first = 0;
    for (; first + run_length <= count; first += run_length) run(first, run_length);
    run(first, count - first);
    return runs;
  }

  [[nodiscard]] std::int64_t length_of(std::int64_t tile) const {
    return std::min(scan_tile, in.count - tile * scan_tile);
  }

  [[nodiscard]] T total_of(std::int64_t tile) const {
    return walk(elements<T>(in) + tile * scan_tile, length_of(tile), T{}, [](std::int64_t, T, T) {});
  }

  T write(std::int64_t tile, T carry) const {
    const T* from = elements<T>(in) + tile * scan_tile;
    T* to = elements<T>(out) + tile * scan_tile;
    if (inclusive) return walk(from, length_of(tile), carry, [to](std::int64_t k, T, T with) { to[k] = with; });
    return walk(from, length_of(tile), carry, [to](std::int64_t k, T without, T) { to[k] = without; });
  }

  /// Threads take blocks in order, total them, pass the carry on, and write them
  /// while they are still in the cache. A thread waits only for blocks that running threads have.
  void run() const {
    constexpr std::int64_t block = 32;
    std::atomic<std::int64_t> taken = 0;
    std::atomic<std::int64_t> carried = 0;
    T carry = identity();
    const std::int64_t threads = std::min<std::int64_t>(devices::host_thread_count(), tiles / block + 1);
    devices::run_on_host_threads(threads, 1, [&](std::int64_t, std::int64_t) {
      const ir::standard_float_mode mode;
      if (threads == 1) {
        for (std::int64_t tile = 0; tile < tiles; ++tile) carry = combine(carry, write(tile, carry));
        return;
      }
      for (std::int64_t first = 0; (first = taken.fetch_add(block)) < tiles;) {
        std::array<T, block> storage;
        const std::span totals(storage.data(), static_cast<std::size_t>(std::min(block, tiles - first)));
        for (std::int64_t tile = first; T & total : totals) total = total_of(tile++);
        while (carried.load(std::memory_order_acquire) != first) std::this_thread::yield();
        carry = to_carries(totals, carry);
        carried.store(first + block, std::memory_order_release);
        for (std::int64_t tile = first; const T own : totals) write(tile++, own);
      }
    });
  }

  static T to_carries(std::span<T> totals, T carry) {
    const ir::standard_float_mode mode;
    for (T& total : totals) total = std::exchange(carry, combine(carry, total));
    return carry;
  }

  sequence in;
  sequence out;
  bool inclusive;
  std::int64_t tiles = tiles_for(in.count, scan_tile);
};

/// Sums of signed integers wrap, as those of unsigned ones do.
template <class T, class Summand = T>
void scan_as(const detail::scan_call& scan) {
  if (scan.how.kind == fold_kind::min) return scanner<T, op::min>{scan.in, scan.out, scan.inclusive}.run();
  if (scan.how.kind == fold_kind::max) return scanner<T, op::max>{scan.in, scan.out, scan.inclusive}.run();
  scanner<Summand, op::add>{scan.in, scan.out, scan.inclusive}.run();
}

}  // namespace

void scan_on_host(const detail::scan_call& scan) {
  switch (scan.how.type) {
    case scalar::i32: return scan_as<std::int32_t, std::uint32_t>(scan);
    case scalar::u32: return scan_as<std::uint32_t>(scan);
    case scalar::i64: return scan_as<std::int64_t, std::uint64_t>(scan);
    case scalar::u64: return scan_as<std::uint64_t>(scan);
    case scalar::f32: return scan_as<float>(scan);
    default: return scan_as<double>(scan);
  }
}

}  // namespace yoke::runtime

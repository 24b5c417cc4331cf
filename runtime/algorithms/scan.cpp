// A scan has one fixed order of operations. A tile is 128 runs of 16 elements, and a result is
//
//   (the tiles before it) + ((the runs before it in its tile) + (its run up to it))
//
// with each of the three folded from the left. So an exclusive scan is the inclusive one shifted, bit for bit.

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "algorithms/steps.hpp"
#include "host/threads.hpp"
#include "ir/float_mode.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::detail {
namespace {

constexpr std::int64_t run_length = 16;
constexpr std::int64_t runs_in_tile = 128;
constexpr std::int64_t scan_tile = run_length * runs_in_tile;

// A work-group moves its tile through local memory, so that it reads and writes neighbouring elements. The gap after
// each run keeps the work-items on different banks.
constexpr std::string_view scan_kernels = R"(
#define TILE (RUNS * 16)
#define STAGED(k) staged[(k) + (k) / 16]

void scan_runs(__global const number* in, long count, __local number* staged, __local number* before) {
  for (int k = get_local_id(0); k < TILE; k += GROUP) STAGED(k) = k < count ? in[k] : IDENTITY;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int run = get_local_id(0); run < RUNS; run += GROUP) {
    number so_far = IDENTITY;
    for (int k = 17 * run; k < 17 * run + 16; ++k) staged[k] = so_far = combine(so_far, staged[k]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    number so_far = before[0] = IDENTITY;
    for (int run = 0; run < RUNS; ++run) before[run + 1] = so_far = combine(so_far, staged[17 * run + 15]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

__kernel void tile_totals(__global const number* in, __global number* totals, __local number* staged, long count) {
  const long first = get_group_id(0) * (long)TILE;
  __local number* before = staged + 17 * RUNS;
#if GROUP == 1
  if (count - first >= TILE) {
    number runs = IDENTITY;
    for (in += first, count = 0; count < RUNS; ++count, in += 16) {
      number so_far = IDENTITY;
      _Pragma("unroll") for (int k = 0; k < 16; ++k) so_far = combine(so_far, in[k]);
      runs = combine(runs, so_far);
    }
    totals[get_group_id(0)] = runs;
    return;
  }
#endif
  scan_runs(in + first, count - first, staged, before);
  if (get_local_id(0) == 0) totals[get_group_id(0)] = before[RUNS];
}

__kernel void scan_tiles(__global const number* in, __global const number* carries, __global number* out,
                         __local number* staged, long count) {
  const long first = get_group_id(0) * (long)TILE;
  const number carry = carries[get_group_id(0)];
  __local number* before = staged + 17 * RUNS;
#if GROUP == 1
  if (count - first >= TILE) {
    number runs = IDENTITY;
    for (in += first, out += first, count = 0; count < RUNS; ++count, in += 16, out += 16) {
      number so_far = IDENTITY;
      _Pragma("unroll") for (int k = 0; k < 16; ++k) {
        const number next = combine(so_far, in[k]);
        out[k] = combine(carry, combine(runs, INCLUSIVE ? next : so_far));
        so_far = next;
      }
      runs = combine(runs, so_far);
    }
    return;
  }
#endif
  scan_runs(in + first, count - first, staged, before);
  for (int k = get_local_id(0); k < TILE && k < count - first; k += GROUP) {
    const number in_run = INCLUSIVE ? STAGED(k) : k % 16 == 0 ? IDENTITY : STAGED(k - 1);
    out[first + k] = combine(carry, combine(before[k / 16], in_run));
  }
}
)";

template <class T, op Effect>
struct scanner {
  static constexpr scalar type = scalar_of<T>();

  static T identity() { return Effect == op::add ? T{} : from_bits<T>(ir::identity_of(Effect, type)); }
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
    return walk(runtime::elements<T>(in) + tile * scan_tile, length_of(tile), T{}, [](std::int64_t, T, T) {});
  }

  T write(std::int64_t tile, T carry) const {
    const T* from = runtime::elements<T>(in) + tile * scan_tile;
    T* to = runtime::elements<T>(out) + tile * scan_tile;
    if (inclusive) return walk(from, length_of(tile), carry, [to](std::int64_t k, T, T with) { to[k] = with; });
    return walk(from, length_of(tile), carry, [to](std::int64_t k, T without, T) { to[k] = without; });
  }

  /// Reads the input from memory once. Threads take blocks in order, total them, pass the carry on, and write them
  /// while they are still in the cache. A thread waits only for blocks that running threads have.
  void run_on_host() const {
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

  void run_on_devices(const runtime::steps& call) const {
    const std::string source = fmt::format(
        "{0}typedef {1} number;\n#define IDENTITY {2}\n#define RUNS {3}\n#define INCLUSIVE {4:d}\n"
        "number combine(number v0, number v1) {{ return {5}; }}\n{6}",
        type == scalar::f64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "", ir::opencl::type_name(type),
        ir::opencl::expression({.code = op::constant, .type = type, .immediate = to_bits(identity())}), runs_in_tile,
        inclusive, ir::opencl::expression({Effect, type, 0, 1}), scan_kernels);
    const auto staging = runtime::local_bytes((scan_tile + 2 * runs_in_tile + 1) * in.element_size);
    std::vector<T> totals(static_cast<std::size_t>(tiles));
    const sequence by_tile = runtime::sequence_of(totals);
    call.run(source, "tile_totals", tiles,
             {runtime::reads(in, scan_tile), runtime::writes(by_tile, 1), staging, runtime::number(in.count)},
             [&](std::int64_t tile) { totals[static_cast<std::size_t>(tile)] = total_of(tile); });
    to_carries(totals, identity());
    call.run(source, "scan_tiles", tiles,
             {runtime::reads(in, scan_tile), runtime::reads(by_tile, 1), runtime::writes(out, scan_tile), staging,
              runtime::number(in.count)},
             [&](std::int64_t tile) { write(tile, totals[static_cast<std::size_t>(tile)]); });
  }

  void run(const runtime::steps& call) const {
    if (!call.only_host()) return run_on_devices(call);
    call.run_on_host({runtime::reads(in), runtime::writes(out, out.count)}, [&] { run_on_host(); });
  }

  sequence in;
  sequence out;
  bool inclusive;
  std::int64_t tiles = runtime::tiles_for(in.count, scan_tile);
};

/// Sums of signed integers wrap, as those of unsigned ones do.
template <class T, class Summand = T>
void scan_as(const runtime::steps& call, const sequence& in, const sequence& out, fold_kind kind, bool inclusive) {
  if (kind == fold_kind::min) return scanner<T, op::min>{in, out, inclusive}.run(call);
  if (kind == fold_kind::max) return scanner<T, op::max>{in, out, inclusive}.run(call);
  scanner<Summand, op::add>{in, out, inclusive}.run(call);
}

auto scan_for(scalar type) {
  switch (type) {
    case scalar::i32: return &scan_as<std::int32_t, std::uint32_t>;
    case scalar::u32: return &scan_as<std::uint32_t>;
    case scalar::i64: return &scan_as<std::int64_t, std::uint64_t>;
    case scalar::u64: return &scan_as<std::uint64_t>;
    case scalar::f32: return &scan_as<float>;
    default: return &scan_as<double>;
  }
}

}  // namespace

void scan(const sequence& in, const sequence& out, fold_kind kind, bool inclusive, const options& settings,
          site where) {
  runtime::steps call(inclusive ? "inclusive_scan" : "exclusive_scan", {in}, settings, where,
                      ir::operations_on_elements(in.type));
  if (out.count != in.count) {
    call.refuse(fmt::format("has {} elements to read and {} to write.\nTake a subview of the longer array.", in.count,
                            out.count));
  }
  if (in.data != out.data) call.require_apart(in, out);
  if (in.count > 0) scan_for(in.type)(call, in, out, kind, inclusive);
  call.finish();
}

}  // namespace yoke::detail

#include "accelerator/host_copies.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "host/threads.hpp"

namespace yoke::devices {
namespace {

using ir::strided_set;
using ir::wide;

std::size_t narrow(wide number) { return static_cast<std::size_t>(number); }

/// A set is a series of slices along its outermost axis. Those of a single run are its bytes.
wide slice_count(const strided_set& set) { return set.axes.empty() ? set.run : set.axes.back().count; }
wide slice_bytes(const strided_set& set) { return set.bytes() / slice_count(set); }

strided_set slices(const strided_set& set, wide first, wide count) {
  if (set.axes.empty()) return {set.first + first, count};
  strided_set part = set.slice(first);
  if (count > 1) part.axes.push_back({set.axes.back().stride, count});
  return part;
}

host_image from_slice(host_image image, const strided_set& set, wide first) {
  const wide stride = image.is_packed || set.axes.empty() ? slice_bytes(set) : set.axes.back().stride;
  return {image.data + narrow(first * stride), image.is_packed};
}

bool fits_one_command(const strided_set& set) {
  return set.axes.size() < 2 || (set.axes.size() == 2 && set.axes[1].stride % set.axes[0].stride == 0);
}

/// memcpy reads each line of the target before it writes it, unless the copy is larger than the caches. And on AMD's
/// Zen it is three times slower if the target lies a little further into its page than the source, as a vector's
/// elements do beside a pinned block.
void copy_past_the_caches(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t line = 64;
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  std::memcpy(to, from, done);
  for (; done + line <= bytes; done += line) {
    for (std::size_t at = done; at < done + line; at += sizeof(__m128i)) {
      // NOLINTNEXTLINE(portability-simd-intrinsics): C++ has no such store.
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

void copy_on_this_thread(const strided_set& set, host_image from, host_image to, bool is_large) {
  constexpr wide long_run = 4096;
  if (set.axes.empty() && is_large && set.run >= long_run) {
    copy_past_the_caches(to.data, from.data, narrow(set.run));
  } else if (set.axes.empty()) {
    std::memcpy(to.data, from.data, narrow(set.run));
  } else {
    const strided_set inner = set.slice(0);
    const std::ptrdiff_t from_stride = from_slice(from, set, 1).data - from.data;
    const std::ptrdiff_t to_stride = from_slice(to, set, 1).data - to.data;
    for (std::ptrdiff_t k = 0; k < set.axes.back().count; ++k) {
      copy_on_this_thread(inner, {from.data + k * from_stride, from.is_packed}, {to.data + k * to_stride, to.is_packed},
                          is_large);
    }
  }
}

}  // namespace

void for_each_part(const strided_set& set, host_image image, std::size_t most_bytes,
                   support::function_ref<void(const strided_set&, host_image)> visit) {
  if (set.bytes() <= most_bytes && fits_one_command(set)) return visit(set, image);
  const wide step = fits_one_command(set) ? std::max<wide>(most_bytes / slice_bytes(set), 1) : 1;
  for (wide first = 0; first < slice_count(set); first += step) {
    for_each_part(slices(set, first, std::min(step, slice_count(set) - first)), from_slice(image, set, first),
                  most_bytes, visit);
  }
}

copy_shape shape_of(const strided_set& part, bool is_packed) {
  copy_shape shape{.run = narrow(part.run)};
  for (std::size_t k = 0, packed = shape.run; k < part.axes.size(); packed *= shape.counts[k++]) {
    shape.counts[k] = narrow(part.axes[k].count);
    shape.device_strides[k] = narrow(part.axes[k].stride);
    shape.host_strides[k] = is_packed ? packed : shape.device_strides[k];
  }
  return shape;
}

void copy_runs(const strided_set& set, host_image from, host_image to) {
  constexpr wide bytes_per_task = 1 << 18;
  if (set.bytes() <= 2 * bytes_per_task) return copy_on_this_thread(set, from, to, false);
  const auto copy_slices = [&](std::int64_t first, std::int64_t last) {
    copy_on_this_thread(slices(set, first, last - first), from_slice(from, set, first), from_slice(to, set, first),
                        true);
  };
  const auto slices_per_task = static_cast<std::int64_t>(ir::divide_up(bytes_per_task, slice_bytes(set)));
  // The caller may hold a buffer's lock.
  run_isolated([&] { run_on_host_threads(static_cast<std::int64_t>(slice_count(set)), slices_per_task, copy_slices); });
}

}  // namespace yoke::devices

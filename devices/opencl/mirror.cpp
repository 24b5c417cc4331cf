#include "opencl/mirror.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace yoke::devices {
namespace {

using ir::strided_set;

// NOLINTNEXTLINE(performance-no-int-to-ptr): regions are sets of addresses.
std::byte* in_host(ir::wide address) { return reinterpret_cast<std::byte*>(static_cast<std::intptr_t>(address)); }

std::size_t narrow(ir::wide bytes) { return static_cast<std::size_t>(bytes); }

/// Copies the set's runs from a copy of its stretch to the host.
void scatter(const strided_set& set, const std::byte* from) {
  if (set.axes.empty()) {
    std::memcpy(in_host(set.first), from, narrow(set.run));
    return;
  }
  strided_set inner = set.slice(0);
  const auto [stride, count] = set.axes.back();
  for (ir::wide k = 0; k < count; ++k, inner.first += stride, from += narrow(stride)) scatter(inner, from);
}

}  // namespace

mirror::mirror(const ir::group_footprint& regions, bool has_siblings)
    : regions_(&regions), merges_(has_siblings && regions.vouched && !regions.writes.empty()) {
  ir::wide low = std::numeric_limits<std::int64_t>::max();
  ir::wide high = 0;
  for (const ir::region* sets : {&regions.reads, &regions.writes}) {
    for (const strided_set& set : *sets) {
      low = std::min(low, set.first);
      high = std::max(high, set.end());
    }
  }
  // Every element must be as aligned on the device as on the host. Starting no lower than that keeps an ordinary array
  // at the start of the buffer, where accesses coalesce.
  constexpr ir::wide alignment = 8;
  if (low < high) origin_ = static_cast<std::int64_t>(low / alignment * alignment);
  size_ = narrow(std::max(high - origin_, alignment));
}

std::int64_t mirror::copy(const cl::CommandQueue& queue, direction way, const strided_set& set, std::byte* host) const {
  const std::size_t offset = narrow(set.first - origin_);
  const std::size_t rank = set.axes.size();
  if (rank == 0) {
    way == direction::to_device ? queue.enqueueWriteBuffer(buffer, CL_FALSE, offset, narrow(set.run), host)
                                : queue.enqueueReadBuffer(buffer, CL_FALSE, offset, narrow(set.run), host);
  } else if (rank == 1 || (rank == 2 && set.axes[1].stride % set.axes[0].stride == 0)) {
    const cl::array<std::size_t, 3> from{offset, 0, 0};
    const cl::array<std::size_t, 3> zero{};
    const cl::array<std::size_t, 3> shape{narrow(set.run), narrow(set.axes[0].count),
                                          rank == 2 ? narrow(set.axes[1].count) : 1};
    const std::size_t row = narrow(set.axes[0].stride);
    const std::size_t plane = rank == 2 ? narrow(set.axes[1].stride) : 0;
    way == direction::to_device
        ? queue.enqueueWriteBufferRect(buffer, CL_FALSE, from, zero, shape, row, plane, row, plane, host)
        : queue.enqueueReadBufferRect(buffer, CL_FALSE, from, zero, shape, row, plane, row, plane, host);
  } else {
    const auto [stride, count] = set.axes.back();
    for (ir::wide k = 0; k < count; ++k) copy(queue, way, set.slice(k), host + narrow(k * stride));
  }
  return static_cast<std::int64_t>(set.bytes());
}

std::int64_t mirror::upload(const cl::CommandQueue& queue) {
  std::int64_t bytes = 0;
  for (const strided_set& set : merges_ ? ir::coarsened(regions_->reads) : regions_->inputs()) {
    bytes += copy(queue, direction::to_device, set, in_host(set.first));
  }
  if (!merges_) return bytes;

  // Which elements the chunk writes is unknown, so the bytes that it changes are found by comparing.
  ir::region stretches;
  for (const strided_set& set : regions_->writes) stretches.push_back({set.first, set.extent()});
  for (const strided_set& set : ir::merged(std::move(stretches))) {
    staged& kept = before_.emplace_back(staged{set, {in_host(set.first), in_host(set.end())}});
    bytes += copy(queue, direction::to_device, set, kept.bytes.data());
  }
  return bytes;
}

std::int64_t mirror::download(const cl::CommandQueue& queue) {
  std::int64_t bytes = 0;
  const auto stage = [&](const strided_set& set) {
    staged& kept = downloads_.emplace_back(staged{set, std::vector<std::byte>(narrow(set.extent()))});
    bytes += copy(queue, direction::to_host, {set.first, set.extent()}, kept.bytes.data());
  };
  if (merges_) {
    for (const staged& uploaded : before_) stage(uploaded.set);
    return bytes;
  }
  for (const strided_set& set : regions_->writes) {
    if (ir::is_fine_grained(set)) {
      stage(set);
    } else {
      bytes += copy(queue, direction::to_host, set, in_host(set.first));
    }
  }
  return bytes;
}

void mirror::deliver() const {
  for (std::size_t k = 0; k < downloads_.size(); ++k) {
    const auto& [set, after] = downloads_[k];
    if (!merges_) {
      scatter(set, after.data());
      continue;
    }
    for (std::size_t at = 0; at < after.size(); ++at) {
      if (after[at] != before_[k].bytes[at]) in_host(set.first)[at] = after[at];
    }
  }
}

void assign_buffers(const cl::Context& context, std::vector<cl::Buffer>& spare, std::span<mirror> mirrors,
                    std::uint64_t device_memory) {
  const auto size_of = [](const cl::Buffer& buffer) { return buffer.getInfo<CL_MEM_SIZE>(); };
  std::uint64_t needed = 0;
  for (const mirror& m : mirrors) needed += m.size();
  // A spare buffer may be up to twice too large, if memory is not short.
  const std::size_t slack = 2 * needed <= device_memory ? 2 : 1;
  for (mirror& m : mirrors) {
    const auto fits = std::find_if(spare.begin(), spare.end(), [&](const cl::Buffer& buffer) {
      return size_of(buffer) >= m.size() && size_of(buffer) <= slack * m.size();
    });
    if (fits == spare.end()) continue;
    m.buffer = *fits;
    spare.erase(fits);
  }

  // Kernels that take turns each find their buffers again, while all of them fit in a part of the memory.
  constexpr std::size_t most_spares = 64;
  std::uint64_t held = needed;
  std::size_t kept = 0;
  while (kept < std::min(spare.size(), most_spares) && (held += size_of(spare[kept])) <= device_memory / 4) ++kept;
  spare.resize(kept);
  for (mirror& m : mirrors) {
    if (m.buffer() == nullptr) m.buffer = cl::Buffer(context, CL_MEM_READ_WRITE, m.size());
    spare.insert(spare.begin(), m.buffer);
  }
}

}  // namespace yoke::devices

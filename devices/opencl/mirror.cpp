#include "opencl/mirror.hpp"

#include <algorithm>
#include <cstring>

#include "ir/accumulate.hpp"

namespace yoke::devices {
namespace {

using ir::in_host;
using ir::strided_set;
using kind = placement::kind;

std::size_t narrow(ir::wide bytes) { return static_cast<std::size_t>(bytes); }

/// Copies the set's runs from a copy of its interval to the host.
void scatter(const strided_set& set, const std::byte* from) {
  if (set.axes.empty()) {
    std::memcpy(in_host(set.first), from, narrow(set.run));
    return;
  }
  strided_set inner = set.slice(0);
  const auto [stride, count] = set.axes.back();
  for (ir::wide k = 0; k < count; ++k, inner.first += stride, from += narrow(stride)) scatter(inner, from);
}

/// Other chunks may be copying the interval meanwhile, but they neither use these bytes nor write them back.
void merge_changes(const strided_set& whole_interval, const std::byte* sent, const std::byte* changed) {
  for (std::size_t at = 0; at < narrow(whole_interval.run); ++at) {
    if (changed[at] != sent[at]) in_host(whole_interval.first)[at] = changed[at];
  }
}

const placement& place_of(const chunk& work, std::uint32_t group) {
  static const auto* const window = new placement;
  return work.places.empty() ? *window : work.places[group];
}

}  // namespace

mirror::mirror(connection& link, const chunk& work, std::uint32_t group)
    : link_(&link),
      regions_(&(*work.regions)[group]),
      place_(&place_of(work, group)),
      first_array_(&work.bound.arrays[group]),
      protects_(work.protects),
      merges_(place_->where == kind::window && work.has_siblings && regions_->vouched && !regions_->writes.empty()),
      accumulates_(place_->where == kind::window && regions_->accumulates != ir::op::nothing &&
                   !regions_->writes.empty()) {
  const ir::interval hull = regions_->hull();
  if (place_->where == kind::resident) {
    buffer_ = cl::Buffer(place_->memory->handle, true);
    origin_ = place_->origin;
    if (!place_->saved.empty()) backup_ = link.memory.allocate(narrow(place_->saved.total()));
  } else if (place_->where == kind::host_memory && hull.size() > 0) {
    origin_ = hull.first / page_bytes * page_bytes;
    const cl_mem_flags access = regions_->writes.empty() ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    const std::int64_t bytes = (hull.last - origin_ + line_bytes - 1) / line_bytes * line_bytes;
    buffer_ = cl::Buffer(link.context, access | CL_MEM_USE_HOST_PTR, narrow(bytes), in_host(origin_));
  } else {
    // Every element must be as aligned on the device as on the host. Starting no lower than that keeps an ordinary
    // array at the start of the buffer, where accesses coalesce.
    constexpr std::int64_t alignment = 8;
    origin_ = hull.first / alignment * alignment;
    window_ = link.memory.allocate(narrow(std::max(hull.last - origin_, alignment)));
    buffer_ = cl::Buffer(window_->handle, true);
  }
}

std::int64_t mirror::copy(completion& commands, const std::vector<cl::Event>* after, const strided_set& set,
                          std::byte* host) const {
  const std::size_t offset = narrow(set.first - origin_);
  const std::size_t rank = set.axes.size();
  if (rank == 0) {
    after == nullptr
        ? link_->uploads.enqueueWriteBuffer(buffer_, CL_FALSE, offset, narrow(set.run), host, after, commands.next())
        : link_->downloads.enqueueReadBuffer(buffer_, CL_FALSE, offset, narrow(set.run), host, after, commands.next());
  } else if (rank == 1 || (rank == 2 && set.axes[1].stride % set.axes[0].stride == 0)) {
    const cl::array<std::size_t, 3> from{offset, 0, 0};
    const cl::array<std::size_t, 3> zero{};
    const cl::array<std::size_t, 3> shape{narrow(set.run), narrow(set.axes[0].count),
                                          rank == 2 ? narrow(set.axes[1].count) : 1};
    const std::size_t row = narrow(set.axes[0].stride);
    const std::size_t plane = rank == 2 ? narrow(set.axes[1].stride) : 0;
    after == nullptr ? link_->uploads.enqueueWriteBufferRect(buffer_, CL_FALSE, from, zero, shape, row, plane, row,
                                                             plane, host, after, commands.next())
                     : link_->downloads.enqueueReadBufferRect(buffer_, CL_FALSE, from, zero, shape, row, plane, row,
                                                              plane, host, after, commands.next());
  } else {
    const auto [stride, count] = set.axes.back();
    for (ir::wide k = 0; k < count; ++k) copy(commands, after, set.slice(k), host + narrow(k * stride));
  }
  return static_cast<std::int64_t>(set.bytes());
}

mirror::staged& mirror::stage(std::vector<staged>& into, const strided_set& set) {
  return into.emplace_back(staged{set, link_->staging.borrow(narrow(set.extent()))});
}

void mirror::snapshot(const strided_set& whole_interval) {
  std::memcpy(stage(before_, whole_interval).bytes.get(), in_host(whole_interval.first), narrow(whole_interval.run));
}

detail::memory mirror::elements_of(const staged& whole_interval) const {
  const auto count = static_cast<std::int64_t>(ir::divide_up(whole_interval.set.run, first_array_->stride));
  return {whole_interval.bytes.get(), count, first_array_->stride, first_array_->type};
}

std::int64_t mirror::upload(completion& commands) {
  std::int64_t bytes = 0;
  for (const ir::interval& part : place_->missing)
    bytes += copy(commands, nullptr, {part.first, part.size()}, in_host(part.first));
  if (place_->where != kind::window) return bytes;

  if (accumulates_) {
    const staged& fresh = stage(before_, {regions_->hull().first, regions_->hull().size()});
    ir::clear_accumulator(elements_of(fresh), regions_->accumulates);
    return copy(commands, nullptr, fresh.set, fresh.bytes.get());
  }
  for (const strided_set& set : merges_ ? ir::coarsened(regions_->reads) : regions_->inputs())
    bytes += copy(commands, nullptr, set, in_host(set.first));
  if (!merges_) return bytes;

  // Which elements the chunk writes is unknown, so the bytes that it changes are found by comparing.
  ir::region intervals;
  for (const strided_set& set : regions_->writes) intervals.push_back({set.first, set.extent()});
  for (const strided_set& set : ir::merged(std::move(intervals))) {
    snapshot(set);
    bytes += copy(commands, nullptr, set, before_.back().bytes.get());
  }
  return bytes;
}

void mirror::save(completion& commands, const std::vector<cl::Event>& after) {
  std::size_t offset = 0;
  for (const ir::interval& part : place_->saved) {
    if (place_->where == kind::host_memory) {
      snapshot({part.first, part.size()});
      continue;
    }
    link_->kernels.enqueueCopyBuffer(buffer_, cl::Buffer(backup_->handle, true), narrow(part.first - origin_), offset,
                                     narrow(part.size()), &after, commands.next());
    backed_up_.push_back(commands.latest().front());
    offset += narrow(part.size());
  }
}

std::int64_t mirror::download(completion& commands, const std::vector<cl::Event>& after) {
  if (place_->where == kind::host_memory && !link_->is_coherent) {
    // OpenCL's way to say that the host will look. A driver that works in place copies nothing.
    for (const ir::interval& part : place_->written)
      copy(commands, &after, {part.first, part.size()}, in_host(part.first));
  }
  if (place_->where != kind::window) return 0;

  std::int64_t bytes = 0;
  if (merges_ || accumulates_) {
    for (const staged& sent : before_)
      bytes += copy(commands, &after, sent.set, stage(downloads_, sent.set).bytes.get());
    return bytes;
  }
  const bool reads_back = ir::may_overlap(regions_->reads, regions_->writes);
  for (const strided_set& set : regions_->writes) {
    // Only what another run of the chunk would overwrite, without reading it, may be spoilt.
    const bool precious = protects_ && (reads_back || !ir::covers(regions_->overwritten, set));
    const bool fine = ir::is_fine_grained(set);
    bytes += copy(commands, &after, fine ? strided_set{set.first, set.extent()} : set,
                  fine || precious ? stage(downloads_, set).bytes.get() : in_host(set.first));
  }
  return bytes;
}

void mirror::deliver() const {
  for (std::size_t k = 0; k < downloads_.size(); ++k) {
    const auto& [set, after] = downloads_[k];
    if (accumulates_) {
      ir::merge_accumulator(elements_of(downloads_[k]), regions_->accumulates, in_host(set.first));
    } else if (merges_) {
      merge_changes(set, before_[k].bytes.get(), after.get());
    } else {
      scatter(set, after.get());
    }
  }
}

void mirror::restore() const {
  if (place_->where == kind::host_memory) {
    for (const auto& [set, bytes] : before_) scatter(set, bytes.get());
  }
  if (!backup_) return;
  completion copies;
  std::size_t offset = 0;
  for (const ir::interval& part : place_->saved) {
    link_->kernels.enqueueCopyBuffer(cl::Buffer(backup_->handle, true), buffer_, offset, narrow(part.first - origin_),
                                     narrow(part.size()), &backed_up_, copies.next());
    offset += narrow(part.size());
  }
  copies.close_stage(link_->kernels);
  copies.wait();
}

}  // namespace yoke::devices

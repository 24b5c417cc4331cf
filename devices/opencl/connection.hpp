#pragma once

#include <CL/opencl.hpp>
#include <yoke/platform.hpp>

#include "opencl/device_memory.hpp"
#include "opencl/staging.hpp"

namespace yoke::devices {

/// A device's context and its in-order queues, one for each stage of a chunk so that the stages of successive chunks
/// overlap. Commands that run at the same time may use one buffer, but never write bytes of it that the other needs.
struct connection {
  /// Measures the link, which takes a few milliseconds. Throws cl::Error.
  connection(const cl::Device& device, const device_info& info);

  /// Waits until no chunk's command runs, whatever has failed.
  void drain() const;

  cl::Context context;
  cl::CommandQueue uploads;
  cl::CommandQueue kernels;
  cl::CommandQueue downloads;
  cl::CommandQueue fetches;  ///< For data that others ask for, which must not wait behind chunks.
  device_memory memory;
  staging_pool staging;
  bool is_coherent;  ///< It runs on the host's cores, so what it writes in place is there once the kernel has ended.
};

/// Drivers work in place only on memory that begins at a page and is a whole number of cache lines.
inline constexpr std::int64_t page_bytes = 4096;
inline constexpr std::int64_t line_bytes = 64;

}  // namespace yoke::devices

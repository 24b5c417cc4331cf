#pragma once

#include "accelerator/backend.hpp"
#include "opencl/bindings.hpp"

namespace yoke::devices::opencl {

/// A device, and one context on it.
struct target {
  cl::Device device;
  device_info info;
  bool is_nvidias = false;  ///< The driver is.
  cl::Context context{};
};

/// What clEnqueueNDRangeKernel takes.
struct nd_range {
  cl_kernel kernel = nullptr;
  std::array<std::size_t, 3> offset{};
  std::array<std::size_t, 3> items{};
};

class opencl_module : public kernel_module {
 public:
  /// Sets the arguments of one of its kernels for a command. Throws device_error.
  virtual nd_range prepare(const launch_shape& shape, const ir::bindings& bound,
                           std::span<const array_place> places) = 0;
};

inline cl_mem memory_of(const block& own) { return static_cast<cl_mem>(own.memory.get()); }

/// Each throws cl::Error or device_error.
std::unique_ptr<opencl_module> build_traced(const target& on, const ir::function& kernel, const listing_sink& listings);
std::unique_ptr<opencl_module> build_foreign(const target& on, const ir::function& kernel,
                                             const listing_sink& listings);

}  // namespace yoke::devices::opencl

#pragma once

#include <span>

#include "opencl/mirror.hpp"

namespace yoke::devices {

/// Sets the arguments of a built program's kernels, and enqueues them. Throws cl::Error or device_error.
class launcher {
 public:
  virtual ~launcher() = default;

  /// The groups of arrays that the kernel takes, in the order of its mirrors.
  [[nodiscard]] virtual const std::vector<std::uint32_t>& groups() const = 0;
  [[nodiscard]] virtual grain grain_for(const ir::box& range) const = 0;
  virtual void enqueue(const chunk& work, std::span<const mirror> mirrors, const std::vector<cl::Event>& after,
                       completion& commands) = 0;
};

}  // namespace yoke::devices

#pragma once

#include <CL/opencl.hpp>
#include <mutex>

#include "device.hpp"

namespace yoke::devices {

/// "clCreateBuffer failed with OpenCL error -61".
std::string explain(const cl::Error& failure);

/// A device's context and its one in-order queue. One chunk runs at a time, under `mutex`.
struct opencl_connection {
  explicit opencl_connection(const cl::Device& device) : context(device), queue(context, device) {}

  cl::Context context;
  cl::CommandQueue queue;
  std::mutex mutex;
  /// Recent chunks' buffers. Allocating afresh would cost as much as the copies.
  std::vector<cl::Buffer> spare_buffers;
};

class opencl_device final : public device {
 public:
  opencl_device(cl::Device handle, device_info info) : handle_(std::move(handle)), info_(std::move(info)) {}

  [[nodiscard]] const std::string& id() const override { return info_.id; }
  const device_info& info() override { return info_; }
  const std::string& why_inexact() override;
  std::string why_too_large(const ir::footprint& regions) override;
  std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) override;

 private:
  opencl_connection& connection();

  cl::Device handle_;
  device_info info_;
  std::once_flag probed_;
  std::string why_inexact_;
  std::mutex connecting_;
  std::unique_ptr<opencl_connection> connection_;
};

}  // namespace yoke::devices

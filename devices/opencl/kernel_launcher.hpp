#pragma once

#include <span>

#include "opencl/launcher.hpp"
#include "opencl_c/opencl_source.hpp"

namespace yoke::devices {

/// For a traced kernel, whose work-groups it shapes.
class kernel_launcher final : public launcher {
 public:
  kernel_launcher(connection& link, const cl::Device& device, const device_info& info, const ir::function& kernel,
                  ir::opencl_source source, const cl::Program& program);

  [[nodiscard]] const std::vector<std::uint32_t>& groups() const override { return source_.aliases; }
  [[nodiscard]] grain grain_for(const ir::box& range) const override;
  void enqueue(const chunk& work, std::span<const mirror> mirrors, const std::vector<cl::Event>& after,
               completion& commands) override;

 private:
  using extents = std::array<std::size_t, ir::dimensions>;  // In OpenCL's order: columns first.

  [[nodiscard]] extents work_group_for(const ir::box& range) const;
  void set_arguments(cl::Kernel& kernel, const ir::bindings& bound, std::span<const mirror> mirrors,
                     const ir::box& items);

  connection& link_;
  const device_info& info_;
  const std::vector<ir::array_info> arrays_;
  const std::size_t team_;
  const ir::opencl_source source_;
  /// Where the source has no unguarded kernel, both are the guarded one.
  cl::Kernel guarded_;
  cl::Kernel unguarded_;
  cl::Buffer packed_words_;
  std::size_t largest_group_;
};

}  // namespace yoke::devices

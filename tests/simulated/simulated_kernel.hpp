#pragma once

#include "simulated/command_queue.hpp"

namespace yoke::testing {

/// A kernel on a simulated GPU. Its results come from the host's code for it, or for OpenCL C from the first OpenCL
/// device.
class simulated_kernel final : public devices::kernel_module {
 public:
  /// Takes as long as the model says. Throws driver_error.
  simulated_kernel(const gpu_model& model, const ir::function& kernel);

  /// Where an alias set is in this process: the first of the bytes stands for the host's address `origin`.
  struct place {
    std::span<std::byte> bytes;
    std::int64_t origin = 0;
  };

  /// The clock must be stopped. `places` is by alias set.
  [[nodiscard]] command launch(const gpu_model& model, const devices::launch_shape& shape, const ir::bindings& bound,
                               const std::vector<place>& places) const;
  /// The alias sets that it accesses.
  [[nodiscard]] const std::vector<std::uint32_t>& aliases() const;

  struct code;

 private:
  std::shared_ptr<code> code_;
};

/// Uses the calling thread's core until the clock shows that time.
void work_until(support::clock::time_point end);

}  // namespace yoke::testing

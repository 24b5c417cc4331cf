#pragma once

// Running OpenCL C on copies of its arrays that have a guard zone on each side. The user's memory is only read.

#include "accelerator/accelerator_code.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime {

class guarded_copies {
 public:
  /// The bytes of each alias set with its guard zones, which are named by the addresses that they would have.
  using image = std::vector<std::vector<std::byte>>;

  /// The host must have the arrays' elements. The caller has the device's turn.
  guarded_copies(kernel_state& code, launch& call, devices::accelerator& device);

  /// Empty unless `alias` is the first of some arrays.
  [[nodiscard]] ir::interval addresses(std::size_t alias) const { return addresses_[alias]; }

  /// The arrays as they are, between zeros, but with another value in each element among `altered`, by alias set.
  [[nodiscard]] image input(std::span<const ir::interval_set> altered = {}) const;

  /// What those items leave of the image. Throws device_error.
  [[nodiscard]] image run(image data, const ir::interval_set& items) const;

 private:
  void fill_alternative(std::size_t array);

  const ir::function& kernel_;
  const launch& call_;
  std::shared_ptr<devices::connection> link_;
  devices::accelerator_code& compiled_;
  std::vector<ir::interval> addresses_;
  image original_;
  image alternative_;
};

}  // namespace yoke::runtime

#pragma once

#include <utility>

#include "accelerator/connection.hpp"
#include "accelerator/grouping_chooser.hpp"
#include "accelerator/launch_shapes.hpp"
#include "analysis/deciding_slots.hpp"

namespace yoke::devices {

/// A kernel on an accelerator. It outlives a lost context, and is loaded again into the next.
class accelerator_code final : public executable {
 public:
  /// Throws device_error.
  accelerator_code(const std::shared_ptr<connection>& link, const ir::function& kernel, const listing_sink& listings);
  ~accelerator_code() override;
  accelerator_code(const accelerator_code&) = delete;
  accelerator_code& operator=(const accelerator_code&) = delete;

  [[nodiscard]] grain grain_for(const ir::box& range) const override {
    return chooser_.all.grain_for(range, shapes_.grain_for(range));
  }
  /// With a window for every array, in the context that it was last loaded into.
  void run(const chunk& work) override;

  [[nodiscard]] const launch_shapes& shapes() const { return shapes_; }
  grouping_chooser& chooser() { return chooser_; }
  /// The alias sets that the kernel accesses.
  [[nodiscard]] const std::vector<std::uint32_t>& aliases() const { return aliases_; }
  /// The device memory that the private arrays of all resident items take.
  [[nodiscard]] std::uint64_t private_bytes() const { return private_bytes_; }
  [[nodiscard]] bool is_steered_by_data() const { return is_steered_by_data_; }

  /// The rest is for whoever has the device's turn. This one throws device_error.
  kernel_module& module_in(connection& link);
  /// A planned command in the chosen grouping, or as it is if that cannot run it. Throws device_error.
  queued_launch regroup(connection& link, const grouping_choice& choice, const launch_shape& planned,
                        const ir::bindings& bound, std::span<const array_place> at);
  /// Whether the command differs from that of the last call.
  bool is_new_shape(const launch_shape& command) { return std::exchange(latest_shape_, command) != command; }
  /// Room for a launch's places, by alias set, so that no launch allocates it.
  std::vector<array_place> places;

 private:
  void unload();

  const ir::function kernel_;
  std::weak_ptr<connection> link_;
  kernel_module* module_;  ///< The connection owns it.
  launch_shapes shapes_;
  grouping_chooser chooser_;
  std::optional<launch_shape> latest_shape_;
  std::vector<std::uint32_t> aliases_;
  std::uint64_t private_bytes_;
  bool is_steered_by_data_ = ir::is_steered_by_data(kernel_);
};

}  // namespace yoke::devices

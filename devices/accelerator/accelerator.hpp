#pragma once

#include <atomic>

#include "accelerator/link_probe.hpp"
#include "accelerator/probe.hpp"
#include "room.hpp"

namespace yoke::devices {

/// A device behind a driver, of whatever back end. It connects when it is first used.
class accelerator final : public device {
 public:
  /// Its place in the registry.
  struct registration {
    std::size_t number;
    std::string_view backend;
    std::size_t position;
    std::size_t card;
    bool is_built_in;
  };

  accelerator(device_description found, registration entry) : description_(std::move(found)), entry_(entry) {}

  [[nodiscard]] const std::string& id() const override { return info().id; }
  [[nodiscard]] std::size_t number() const override { return entry_.number; }
  [[nodiscard]] std::string cache_key() const override { return cache_key_of(info()); }
  [[nodiscard]] const device_info& info() const override { return description_.info; }
  /// The result is an accelerator_code.
  std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) override;

  [[nodiscard]] std::string_view backend_name() const { return entry_.backend; }
  /// Among its back end's devices, as in its id.
  [[nodiscard]] std::size_t position() const { return entry_.position; }
  /// Counts the machine's hardware from 0. Accelerators with the same card are one device behind several drivers.
  [[nodiscard]] std::size_t card() const { return entry_.card; }
  /// Whether its back end is a part of this library, so that another process finds the device too.
  [[nodiscard]] bool is_built_in() const { return entry_.is_built_in; }
  /// Whether such a process could also use it now.
  [[nodiscard]] bool can_be_probed_apart() const { return is_built_in() && !traits().serves_one_process; }
  [[nodiscard]] const driver_traits& traits() const { return description_.traits; }

  /// The present connection, or else a new one. Throws driver_error.
  std::shared_ptr<connection> connect();
  /// Later calls of connect() make a new context.
  void disconnect();
  /// Whether connect() would return at once, for whoever has the device's turn.
  [[nodiscard]] bool is_connected() const { return is_connected_; }
  [[nodiscard]] bool has_connected() const { return has_connected_; }
  /// Once it has connected, as it has if it has compiled something.
  [[nodiscard]] const link_figures& figures() const { return figures_; }

  /// The first call may have to probe the device, which takes as long as a few builds.
  const probe_result& exactness();
  /// Whether that call would return at once.
  bool knows_exactness();

  /// Some drivers compile through files, at launches too, and end the process if they cannot write one. This says why
  /// such a driver must not be given work now, or nothing. When room is first short, a probe finds out whether it is
  /// one.
  std::string why_cramped();

 private:
  const device_description description_;
  const registration entry_;
  std::mutex connecting_;
  std::shared_ptr<connection> connection_;
  std::atomic<bool> is_connected_ = false;
  std::atomic<bool> has_connected_ = false;
  link_figures figures_;
  std::mutex probing_;
  std::optional<probe_result> exactness_;
  support::room_gauge room_{description_.scratch_folder};
  std::once_flag has_tried_without_files_;
  bool needs_files_ = true;
};

}  // namespace yoke::devices

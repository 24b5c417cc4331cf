#pragma once

// Who runs which chunk. A policy has no clock and no threads: its caller tells it the time, one call at a time.

#include <memory>
#include <optional>
#include <span>

#include "workload.hpp"

namespace yoke::scheduler {

/// Devices are numbered by their place in the list that the policy was made with. Times count from the launch's start.
class policy {
 public:
  virtual ~policy() = default;

  /// The device's next chunk, which is then in flight. After a refusal, ask again whenever any chunk ends or a device
  /// is dropped. While items are left, some device gets a chunk or has one in flight.
  virtual std::optional<interval> next(std::size_t device, double now) = 0;
  /// The device's oldest chunk in flight ended.
  virtual void finished(std::size_t device, double when) = 0;
  /// The device failed and asks no more. Items that were in flight on it, or kept for it, may never be handed out.
  virtual void drop(std::size_t device) = 0;
  /// Whether the device may yet get a chunk.
  [[nodiscard]] virtual bool has_more(std::size_t device) const = 0;
};

/// Each device runs its share, in as few chunks as its limits and the overlap of its copies allow.
std::unique_ptr<policy> fixed_shares(const workload& work, std::span<const device_model> devices,
                                     std::span<const interval> shares);

/// Equal packages from a queue. Each device with a share, of whatever size, gets at least one while there are any.
std::unique_ptr<policy> farm(const workload& work, std::span<const device_model> devices,
                             std::span<const interval> shares);

/// Each device starts on its share, in chunks that shrink towards the end, and takes over from those that fall behind.
/// Exactly the devices with a share get chunks.
std::unique_ptr<policy> adaptive(const workload& work, std::span<const device_model> devices,
                                 std::span<const interval> shares);

}  // namespace yoke::scheduler

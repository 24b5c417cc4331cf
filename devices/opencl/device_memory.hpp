#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>

#include "analysis/interval_set.hpp"

struct _cl_mem;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): OpenCL's own name.

namespace yoke::devices {

struct connection;

/// A block of a device's memory.
class allocation {
 public:
  _cl_mem* handle = nullptr;
  std::uint64_t size = 0;
};

/// What it costs to use a device, as measured when it was connected.
struct link_figures {
  double launch_seconds = 0;  ///< A round trip of a few bytes, through all its queues.
  double byte_seconds = 0;
  bool shares_host_memory = false;  ///< It was seen to work on the host's memory with no copy.
};

/// An OpenCL device's memory. Blocks that are given back are kept for a while, since a new one costs as much as a copy.
class device_memory {
 public:
  device_memory(connection& link, std::uint64_t bytes, std::uint64_t largest_allocation);

  /// At least `bytes`, and more only while memory is plentiful. Throws device_error.
  std::shared_ptr<allocation> allocate(std::uint64_t bytes);
  /// Copies `parts` to those addresses of the host, beside whatever the device is doing. Throws device_error.
  void fetch(const allocation& from, std::int64_t origin, const ir::interval_set& parts);
  /// Frees the blocks that were given back.
  void release_spares();
  [[nodiscard]] std::uint64_t in_use();

  const std::uint64_t capacity;  ///< What Yoke may use.
  const std::uint64_t largest;   ///< Of one block.
  link_figures figures;

 private:
  void give_back(allocation block);
  void trim(std::uint64_t spare_limit);

  connection& link_;
  std::mutex mutex_;
  std::deque<allocation> spares_;  ///< The newest first.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t used_bytes_ = 0;
};

}  // namespace yoke::devices

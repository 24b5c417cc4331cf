#pragma once

// What the host and the accelerators have in common. Everything here may be called from several threads, except that an
// accelerator runs one launch at a time.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <yoke/platform.hpp>

#include "analysis/footprint.hpp"
#include "ir/launch.hpp"

namespace yoke::devices {

/// The items of `range` from position `from` up to `to`, in row-major order. What it refers to outlives its run.
struct chunk {
  ir::bindings bound;
  ir::box range;
  std::int64_t from = 0;
  std::int64_t to = 0;
  const ir::footprint* regions = nullptr;  ///< The host does not need them.
};

/// The sizes of chunk that suit a device, in items.
struct grain {
  std::int64_t step = 1;  ///< Chunks should be multiples of this.
  std::int64_t fill = 1;  ///< Fewer items leave a part of the device idle.
};

/// A kernel compiled for one device.
class executable {
 public:
  virtual ~executable() = default;
  [[nodiscard]] virtual grain grain_for(const ir::box& range) const = 0;
  /// Takes the chunk's data from the host's memory, and leaves its results there. Throws device_error.
  virtual void run(const chunk& work) = 0;

  bool from_cache = false;  ///< The code came from the disk.
};

/// Takes generated code, with a file extension for it. Empty if nobody wants any.
using listing_sink = std::function<void(std::string_view extension, std::string_view text)>;

class device {
 public:
  virtual ~device() = default;

  /// "host", "opencl:0", ...
  [[nodiscard]] virtual const std::string& id() const = 0;
  /// 0 for the host. Accelerators count from 1, in the registry's order.
  [[nodiscard]] virtual std::size_t number() const = 0;
  /// What tells its kind of hardware and its driver from others, for keys in the disk cache.
  [[nodiscard]] virtual std::string cache_key() const = 0;
  /// All but `why_inexact`, which takes a probe.
  [[nodiscard]] virtual const device_info& info() const = 0;
  /// Looks in the disk cache first, unless listings are wanted. Throws device_error.
  virtual std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) = 0;

  [[nodiscard]] bool is_host() const { return number() == 0; }
};

}  // namespace yoke::devices

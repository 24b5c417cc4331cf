#pragma once

// What the runtime asks of the host and of OpenCL devices. Everything here may be called from several threads.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <yoke/platform.hpp>

#include "analysis/footprint.hpp"
#include "ir/launch.hpp"

namespace yoke::devices {

/// The items of `range` from position `from` up to `to`, in row-major order.
struct chunk {
  ir::bindings bound;
  ir::box range;
  std::int64_t from = 0;
  std::int64_t to = 0;
  /// What the items touch. Devices that work in the host's memory do not need it.
  const ir::footprint* regions = nullptr;
  /// Other devices run other chunks of the launch at the same time.
  bool has_siblings = false;
};

struct traffic {
  std::int64_t to_device = 0;
  std::int64_t from_device = 0;
};

/// A kernel compiled for one device.
class executable {
 public:
  virtual ~executable() = default;
  /// Returns once the chunk's results are in the host's memory. Throws device_error.
  virtual traffic run(const chunk& work) = 0;
};

/// Takes generated code, with a file extension for it. Empty if nobody wants any.
using listing_sink = std::function<void(std::string_view extension, std::string_view text)>;

class device {
 public:
  virtual ~device() = default;

  [[nodiscard]] virtual const std::string& id() const = 0;
  /// All but `why_inexact`, which takes a probe.
  virtual const device_info& info() = 0;
  /// Empty if the device's floating point gives the interpreter's bits.
  virtual const std::string& why_inexact() = 0;
  /// Empty if the regions fit the device's memory.
  virtual std::string why_too_large(const ir::footprint& regions) = 0;
  /// Throws device_error.
  virtual std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) = 0;
};

}  // namespace yoke::devices

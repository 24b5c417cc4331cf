#pragma once

// What the runtime asks of the host and of OpenCL devices. Everything here may be called from several threads, except
// that an OpenCL executable starts one chunk at a time.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <yoke/platform.hpp>

#include "analysis/footprint.hpp"
#include "analysis/interval_set.hpp"
#include "clock.hpp"
#include "ir/launch.hpp"

namespace yoke::devices {

using support::clock;
using support::seconds_between;

class allocation;
class device_memory;
class running_chunk;

/// Where an OpenCL device finds one group of arrays during a chunk. The sets are of host addresses.
struct placement {
  enum class kind : std::uint8_t {
    window,       ///< In a copy for this chunk alone, whose results come back to the host.
    resident,     ///< In `memory`, which outlives the chunk and keeps its results.
    host_memory,  ///< Where it is, on a device that shares the host's memory.
  };

  kind where = kind::window;
  std::shared_ptr<allocation> memory{};
  std::int64_t origin = 0;     ///< The address that the memory's first byte stands for.
  ir::interval_set missing{};  ///< To upload into it first.
  /// The rest is not for a window. No other chunk may write among `written` meanwhile.
  ir::interval_set written{};
  ir::interval_set saved{};  ///< To set aside first, so that the chunk can be undone.
};

/// The items of `range` from position `from` up to `to`, in row-major order. What it refers to outlives its run.
struct chunk {
  ir::bindings bound;
  ir::box range;
  std::int64_t from = 0;
  std::int64_t to = 0;
  /// The host needs none of the rest.
  const ir::footprint* regions = nullptr;
  /// By group. If it is empty, each has a window.
  std::span<const placement> places{};
  /// Other chunks of the launch may run at the same time.
  bool has_siblings = false;
  /// Results come back through memory of our own, so that a failed copy changes nothing.
  bool protects = true;
  /// The chunk in flight before it on the device, whose uploads it may rely on.
  const running_chunk* after = nullptr;
};

struct chunk_record {
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_from_device = 0;
  /// Each is no earlier than the one before.
  clock::time_point began{}, uploaded{}, computed{}, ended{};
};

/// What an abandoned chunk left behind.
struct aftermath {
  bool ran = false;       ///< It may have written results, which a window that protects has not passed on.
  bool restored = false;  ///< What was saved is back in its place.
};

/// Call finish() or abandon() once, or abandon() after finish() threw.
class running_chunk {
 public:
  virtual ~running_chunk() = default;
  /// Whether finish() would not wait.
  virtual bool ready() = 0;
  /// Sleeps until the chunk has ended, and delivers its windows' results. A good guess of when that will be saves
  /// wakings. Throws device_error.
  virtual chunk_record finish(clock::time_point expected) = 0;
  /// Waits until the device is quiet, and undoes what it can.
  virtual aftermath abandon() = 0;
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
  /// A failure shows only in finish(). The host runs the chunk before it returns.
  virtual std::unique_ptr<running_chunk> start(const chunk& work) = 0;
  /// Starts and finishes a chunk. Throws device_error.
  virtual void run(const chunk& work) = 0;

  bool from_cache = false;  ///< The code came from the disk.
};

/// Takes generated code, with a file extension for it. Empty if nobody wants any.
using listing_sink = std::function<void(std::string_view extension, std::string_view text)>;

class device {
 public:
  virtual ~device() = default;

  [[nodiscard]] virtual const std::string& id() const = 0;
  /// 0 for the host, and N + 1 for opencl:N.
  [[nodiscard]] virtual std::size_t number() const = 0;
  /// What tells it and its driver from others, for keys in the disk cache.
  virtual std::string identity() = 0;
  /// All but `why_inexact`, which takes a probe.
  virtual const device_info& info() = 0;
  /// Empty if the device's floating point gives the interpreter's bits.
  virtual const std::string& why_inexact() = 0;
  /// Null for the host. Throws device_error, unless the device has compiled something.
  virtual device_memory* memory() = 0;
  /// Looks in the disk cache first, unless listings are wanted. Throws device_error.
  virtual std::unique_ptr<executable> compile(const ir::function& kernel, const listing_sink& listings) = 0;
};

}  // namespace yoke::devices

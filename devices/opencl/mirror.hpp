#pragma once

#include <vector>

#include "opencl/completion.hpp"
#include "opencl/connection.hpp"

namespace yoke::devices {

/// One group of arrays as a device sees it during one chunk, and the copies that its placement takes. The order is:
/// upload, save, the kernel, download, and when all have ended either deliver or restore.
class mirror {
 public:
  /// Allocates what it needs. Throws cl::Error or device_error.
  mirror(connection& link, const chunk& work, std::uint32_t group);

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  /// The host address that the buffer's first byte stands for.
  [[nodiscard]] std::int64_t origin() const { return origin_; }

  /// Each enqueues commands that follow `after`. Those that return something return the bytes that they copy.
  std::int64_t upload(completion& commands);
  void save(completion& commands, const std::vector<cl::Event>& after);
  std::int64_t download(completion& commands, const std::vector<cl::Event>& after);

  /// Moves what was downloaded into staging memory on to its place.
  void deliver() const;
  /// Puts back what was saved, on a quiet device. Throws cl::Error.
  void restore() const;

 private:
  /// A set's whole interval, in memory of our own.
  struct staged {
    ir::strided_set set;
    staging_pool::block bytes;
  };

  /// An upload if `after` is null.
  std::int64_t copy(completion& commands, const std::vector<cl::Event>* after, const ir::strided_set& set,
                    std::byte* host) const;
  staged& stage(std::vector<staged>& into, const ir::strided_set& set);
  /// An accumulator's elements in a staged copy of its interval.
  [[nodiscard]] detail::memory elements_of(const staged& whole_interval) const;
  void snapshot(const ir::strided_set& whole_interval);

  connection* link_;
  const ir::alias_footprint* regions_;
  const placement* place_;
  const detail::memory* first_array_;
  bool protects_;
  bool merges_;
  bool accumulates_;  ///< It is a copy of an accumulator, which starts as the identity.
  std::shared_ptr<allocation> window_;
  cl::Buffer buffer_;
  std::int64_t origin_ = 0;
  std::shared_ptr<allocation> backup_;
  std::vector<cl::Event> backed_up_;
  std::vector<staged> downloads_;
  std::vector<staged> before_;  ///< What the host's memory held, to merge with or to restore.
};

}  // namespace yoke::devices

#pragma once

#include <CL/opencl.hpp>
#include <span>
#include <vector>

#include "analysis/footprint.hpp"

namespace yoke::devices {

/// A device's copy of the stretch of host memory that a chunk touches in one group of arrays. Only the regions move.
/// The order is: upload, the kernel, download, wait for the queue, deliver.
class mirror {
 public:
  /// With `has_siblings`, other devices may be writing among the elements that the user vouched for.
  mirror(const ir::group_footprint& regions, bool has_siblings);

  /// The host address that the buffer's first byte stands for.
  [[nodiscard]] std::int64_t origin() const { return origin_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Each enqueues copies, and returns their bytes.
  std::int64_t upload(const cl::CommandQueue& queue);
  std::int64_t download(const cl::CommandQueue& queue);
  /// Moves what was downloaded into staging memory on to its place.
  void deliver() const;

  cl::Buffer buffer;

 private:
  enum class direction : std::uint8_t { to_device, to_host };

  /// A set's whole stretch, in memory of our own.
  struct staged {
    ir::strided_set set;
    std::vector<std::byte> bytes;
  };

  std::int64_t copy(const cl::CommandQueue& queue, direction way, const ir::strided_set& set, std::byte* host) const;

  const ir::group_footprint* regions_;
  std::int64_t origin_ = 0;
  std::size_t size_ = 0;
  bool merges_;
  std::vector<staged> downloads_;
  std::vector<staged> before_;  ///< When merging: what the written regions held when they were uploaded.
};

/// Gives each mirror a buffer, from `spare` where one fits, and leaves those buffers at the front of `spare`.
void assign_buffers(const cl::Context& context, std::vector<cl::Buffer>& spare, std::span<mirror> mirrors,
                    std::uint64_t device_memory);

}  // namespace yoke::devices

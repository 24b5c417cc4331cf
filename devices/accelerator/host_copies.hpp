#pragma once

// The bytes of a strided set in host memory: cutting them into single commands, and copying them between layouts.

#include "accelerator/driver.hpp"
#include "function_ref.hpp"

namespace yoke::devices {

/// Host memory with a set's bytes, the first of which is at `data`.
struct host_image {
  std::byte* data = nullptr;
  bool is_packed = false;  ///< The runs follow each other with no gaps. Otherwise they lie as in the set.

  /// The set's own addresses.
  static host_image in_place(const ir::strided_set& set) { return {ir::in_host(set.first)}; }
};

inline std::size_t bytes_in(const ir::strided_set& set) { return static_cast<std::size_t>(set.bytes()); }

/// Calls `visit` for parts of the set that one command each can copy, with at most `most_bytes` and in order, and for
/// where each part is in `image`.
void for_each_part(const ir::strided_set& set, host_image image, std::size_t most_bytes,
                   support::function_ref<void(const ir::strided_set&, host_image)> visit);

/// For such a part.
copy_shape shape_of(const ir::strided_set& part, bool is_packed);

/// Copies the set's runs. A large set uses the host's threads, since one core is slower than a GPU's link.
void copy_runs(const ir::strided_set& set, host_image from, host_image to);

}  // namespace yoke::devices

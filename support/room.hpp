#pragma once

// Whether files can be written. A write beyond the limit on file size raises SIGXFSZ, which ends the process.

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "clock.hpp"

namespace yoke::support {

/// The most bytes that a file may have, as `ulimit -f` sets it.
std::uint64_t file_size_limit();

/// Tells whether a compiler has room for its files in one folder, which need not exist yet. Threads may share it.
class room_gauge {
 public:
  explicit room_gauge(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// What speaks against it, as a clause, or nothing. It is cheap, since it looks at the disk only now and then.
  std::string_view shortage();

 private:
  const std::filesystem::path folder_;
  std::atomic<clock::time_point> next_look_{};
  std::atomic<bool> is_full_ = false;
};

}  // namespace yoke::support

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace yoke {

/// The base of everything that Yoke throws. The message gives the source line, the cause and, on a second line, the
/// remedy.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call, a setting or a kernel breaks a rule of the API. Nothing has run.
class usage_error : public error {
 public:
  using error::error;
};

/// A kernel accesses an element that does not exist.
class bounds_error : public error {
 public:
  using error::error;
};

/// The condition of a yoke::assert_ is false for an item.
class assertion_error : public error {
 public:
  using error::error;
};

/// Two items touch one element, and at least one of them writes it.
class race_error : public error {
 public:
  using error::error;
};

/// A device or its compiler failed.
class device_error : public error {
 public:
  using error::error;
};

/// A device failed while it had the only copy of some of a buffer's elements. Writing them anew makes them usable.
class data_lost_error : public device_error {
 public:
  using device_error::device_error;
};

/// Under yoke::mpi: the ranks do not do the same, or another has failed or left.
class rank_error : public error {
 public:
  using error::error;
};

/// A launch was asked to stop, and did so before its last item.
class cancelled_error : public error {
 public:
  cancelled_error(const std::string& message, std::vector<std::pair<std::int64_t, std::int64_t>> positions)
      : error(message), finished(std::move(positions)) {}

  /// The items that ran, each exactly once: from one position in the range up to another, in row-major order.
  std::vector<std::pair<std::int64_t, std::int64_t>> finished;
};

}  // namespace yoke

#pragma once

#include <stdexcept>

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

/// Under YOKE_CHECK: two items touch one element, and at least one of them writes it.
class race_error : public error {
 public:
  using error::error;
};

/// A device or its compiler failed.
class device_error : public error {
 public:
  using error::error;
};

}  // namespace yoke

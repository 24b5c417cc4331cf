#pragma once

// Checks that a device computes what the interpreter does.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <yoke/options.hpp>
#include <yoke/platform.hpp>

namespace self_test {

struct check {
  std::string_view name;
  /// Returns the bytes of its results.
  std::string (*run)(const yoke::options& settings);
  bool rounds = false;    ///< So that an inexact device may differ.
  bool is_large = false;  ///< Too large for the interpreter, so the host's code gives the right results.
};

std::span<const check> all_checks();

struct verdict {
  enum class kind : std::uint8_t { passed, skipped, failed };

  kind outcome;
  std::string reason{};
};

/// Runs it on the device alone, and split between that and the host.
verdict try_on(const yoke::device_info& device, const check& wanted);

}  // namespace self_test

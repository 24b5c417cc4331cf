#pragma once

// Trying a driver in another process, which it may crash or hang. That process runs the program yoke/yoke-probe from
// this library's folder, loads this library, and finds the device again by its id.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "device.hpp"
#include "function_ref.hpp"

namespace yoke::devices {

/// The first finding of each is that the device was found.
enum class probe_question : std::uint8_t {
  /// Then its inexact floating-point operations as bits, and then what it gets wrong in integers, if anything.
  results,
  /// Then that it has built and run a new kernel, although no file could be written.
  files,
};

struct probe_answer {
  std::vector<std::string> findings{};  ///< As many as the process came to.
  std::string failure{};                ///< Why it came to no more.
  int signal = 0;                       ///< The one that ended it, or 0.
  bool is_unavailable = false;          ///< The failure is that the device gave no context.
};

/// Call before drivers are loaded. A probe gets the variables as they are now, so that it sees the same devices.
void note_drivers_environment();

/// For a device of a built-in back end.
probe_answer ask_probe_process(const device& target, probe_question what);

/// Whether this is such a process, which takes every risk and asks no other.
bool is_probe_process();

/// The other side, with the program's arguments after the library's path. `find` gives the device with an id, or null.
void answer_probe(std::span<char* const> arguments, support::function_ref<device*(std::string_view)> find);

}  // namespace yoke::devices

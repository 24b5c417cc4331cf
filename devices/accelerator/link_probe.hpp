#pragma once

// What it costs to use a device, and whether it can be used at all, found by trying.

#include "accelerator/connection.hpp"

namespace yoke::devices {

struct link_figures {
  double command_seconds = 0;  ///< Sending one small command, and waiting for it.
  double trip_seconds = 0;     ///< A few bytes up, through the device and back.
  double byte_seconds = 0;     ///< In one direction, staging included.
  /// It was seen to work on the host's memory with no copy.
  bool shares_host_memory = false;
};

/// Takes a few milliseconds. Throws driver_error.
link_figures measure_link(connection& link);

/// Whether every stream still carries out commands.
bool answers(connection& link);

}  // namespace yoke::devices

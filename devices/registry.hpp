#pragma once

// The back ends, and the accelerators that they find.

#include <span>

#include "accelerator/accelerator.hpp"

namespace yoke::devices {

/// Adds a back end after the built-in ones. Call it before the first launch.
void register_backend(backend added);

/// In the order of preference, for a card that several can drive.
std::span<const backend> backends();

struct discovered_devices {
  /// Each back end's in turn. The accelerator with number N is at N - 1.
  std::vector<std::unique_ptr<accelerator>> accelerators;
  std::vector<std::string> notes;         ///< Drivers that gave no device.
  std::vector<found_devices> by_backend;  ///< Without the devices themselves.
};

/// The first call loads every driver, which is slow. It finds nothing if there is none, and never fails.
const discovered_devices& discover();

/// Whether that call would return at once.
bool is_discovered();

}  // namespace yoke::devices

/// What yoke-probe calls: answer_probe with this machine's devices.
extern "C" void yoke_answer_probe(int count, char** arguments);

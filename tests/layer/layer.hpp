#pragma once

// An OpenCL layer that makes a CPU's driver behave like a discrete GPU's, or like a faulty one. A program that links
// it, and names it in OPENCL_LAYERS, controls it through layer().

#include <atomic>
#include <cstdint>
#include <set>
#include <string>

namespace yoke::testing {

enum class fault : std::uint8_t {
  refusal,  ///< The call returns an error, and does nothing.
  late,     ///< A command is accepted and its event fails. A kernel has then run, and a download is half done.
  death,    ///< The call and all later ones are refused.
};

struct layer_controls {
  /// The first five are read when the devices are discovered. A memory size of 0 leaves the driver's own.
  bool poses_as_gpu = false;
  bool poses_as_nvidia = false;
  bool has_identity = false;  ///< Each device has the PCI address 0001:3b:02.1, and a UUID of the bytes 0 to 15.
  std::uint64_t memory_bytes = 0;
  std::uint64_t largest_allocation = 0;
  /// What the driver says of each kernel: a largest work-group, unless 0, and local memory for its own needs.
  std::size_t reported_group = 0;
  std::uint64_t own_local_bytes = 0;
  bool hides_local_bytes = false;  ///< No kernel is said to have any, as by PoCL 6.
  /// Each queue's copies to and from the host take at least the time of this speed, without using a core. 0 is no
  /// delay.
  std::atomic<double> link_bytes_per_second = 0;

  /// Makes the call with this number fail, counted from 1 from now on. 0 is none. With `only`, just the calls of that
  /// name count.
  void arm(std::int64_t call, fault how = fault::refusal, const char* only = nullptr) {
    calls = 0;
    struck = nullptr;
    kind = how;
    counted = only;
    failing_call = call;
  }

  std::atomic<std::int64_t> failing_call = 0;
  std::atomic<fault> kind = fault::refusal;
  std::atomic<const char*> counted = nullptr;
  std::atomic<std::int64_t> calls = 0;
  std::atomic<const char*> struck = nullptr;  ///< The name of the call that failed, once it has.
  std::atomic<std::uint64_t> most_bytes_allocated = 0;
  std::atomic<std::int64_t> allocations_refused = 0;  ///< For lack of memory.
  /// Buffers that were made over the host's memory, and those among them that overlapped another, which is undefined.
  std::atomic<std::int64_t> wrappings = 0;
  std::atomic<std::int64_t> overlapping_wrappings = 0;
};

layer_controls& layer();

/// The names of the calls that have been made so far, and can fail.
std::set<std::string> calls_seen();

}  // namespace yoke::testing

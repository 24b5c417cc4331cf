#pragma once

// Kernels that share buffers move together. One kernel alone would pull the buffers to wherever it is fastest, and the
// next would pull them back. So the program's latest launches are priced as a whole on each device, and the cheapest
// becomes the home of their buffers.
//
// A *place* is a position in the list of devices that is given. The first is the host.

#include <cmath>
#include <span>

#include "workload.hpp"

namespace yoke::scheduler {

struct buffer_access {
  std::size_t buffer = 0;  ///< Its position in recent_past::buffers.
  double bytes = 0;
  bool reads = false;
  bool writes = false;
};

/// A launch that the program has made, perhaps many times.
struct past_launch {
  std::size_t kernel = 0;
  /// By place, with its buffers there already. Infinite where it cannot run.
  std::vector<double> seconds{};
  std::vector<buffer_access> accesses{};
  /// With all places working on their own parts of its buffers. Infinite if it cannot be shared.
  double seconds_together = INFINITY;
};

struct past_buffer {
  std::vector<double> missing{};  ///< By place: the fraction that is not there now.
  double uploads_last = 1;        ///< Both as in data_use.
  double results_stay = 1;
};

struct recent_past {
  std::vector<past_launch> launches;
  std::vector<std::size_t> order;  ///< Positions in `launches`, the oldest first.
  std::vector<past_buffer> buffers;
};

struct home_choice {
  std::optional<home> base{};     ///< Nothing if the kernel shares no buffer.
  std::vector<bool> is_shared{};  ///< By buffer, as in data_use.
};

/// For the kernel of the launch that is about to run, which is in the past already. Of `places`, only the keys and the
/// links count.
home_choice find_home(const recent_past& past, std::size_t kernel, std::span<const device_model> places);

}  // namespace yoke::scheduler

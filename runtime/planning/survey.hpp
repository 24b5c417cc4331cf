#pragma once

// How a launch's data divides with its items, judged from the regions of the whole range and of its two halves.

#include "programs/variant.hpp"
#include "workload.hpp"

namespace yoke::runtime {

struct alias_survey {
  ir::interval hull{};
  scheduler::data_use bytes{};
  /// It is only read, and largely by every chunk, so a device should keep it from one chunk to the next.
  bool is_common = false;
  /// Chunks write among each other's elements, so none can own an interval of it.
  bool is_interleaved = false;
  bool is_in_out = false;
  /// Chunks read among the elements that their neighbours write, as in a red-black sweep.
  bool has_shared_borders = false;
};

struct survey {
  /// For a launch that will not be divided, which saves finding the halves.
  survey(const variant& code, const launch_request& call);
  explicit survey(ir::footprint regions);
  /// `unit` is the size that chunks are multiples of.
  survey(const variant& code, const launch_request& call, std::int64_t unit);

  ir::footprint whole;
  std::vector<alias_survey> aliases;
  /// A store that keeps the halves from running on different devices.
  std::optional<ir::id> conflict;
};

}  // namespace yoke::runtime

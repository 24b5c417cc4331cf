#pragma once

// Plain descriptions of a launch and its devices, and the time that they predict.

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "split.hpp"

namespace yoke::scheduler {

/// One device, for one kernel.
struct device_model {
  std::size_t key = 0;        ///< The same in every launch. The host's is 0.
  double item_seconds = 0;    ///< Computing, with the device full.
  bool measured = false;      ///< Whether that is more than a first guess.
  double launch_seconds = 0;  ///< What any chunk takes.
  double byte_seconds = 0;    ///< On its link. 0 if it works in the host's memory.
  std::int64_t step = 1;      ///< Chunks should be multiples of this.
  std::int64_t fill = 1;      ///< Fewer items take as long as this many.
  std::int64_t most_items = std::numeric_limits<std::int64_t>::max();  ///< What its memory holds of one chunk.
  double most_seconds = std::numeric_limits<double>::infinity();       ///< For one chunk.
  std::size_t depth = 1;  ///< The chunks that it holds at once, to copy for one while it computes another.
  /// What each chunk of a long launch takes from the host's cores, if the device computes on those. No queue hides it.
  double core_seconds = 0;
  /// An item's time in the slowest chunk of its latest shared launches. 0 if that is not known.
  double dearest_item_seconds = 0;
  double copy_seconds = 0;  ///< What any copy over its link takes, however short.
  /// Its chunks are timed by its own clock, so their times hold little of the launch's cost.
  bool has_timestamps = false;
};

/// A part of the launch's range, as fractions of it.
struct portion {
  double from = 0;
  double to = 0;
};

/// The bytes that the whole range touches of one array.
struct data_use {
  double read = 0;       ///< Those that divide with the items.
  double written = 0;    ///< Likewise.
  double common = 0;     ///< Read by every item.
  double per_chunk = 0;  ///< Moved again for every chunk, as around a scattered write.

  /// The rest is for a buffer. By key: what each device holds, or nothing if the buffer cannot stay there.
  std::vector<std::optional<std::vector<portion>>> held{};
  std::vector<portion> on_host{{0, 1}};
  double fetch_byte_seconds = 0;  ///< For what the host lacks.
  double uploads_last = 1;        ///< The launches that are expected to profit from moving it.
  double results_stay = 1;        ///< The launches that are expected before the host asks for it.
  double fetch_seconds = 0;       ///< What any such fetch takes, however short.
  bool stays_only_whole = false;  ///< Shares write among each other's elements, so they stream it.
  double per_chunk_read = 0;      ///< The part of `per_chunk` that is read. The rest is written.
  bool is_shared = false;         ///< Other kernels use it too, and some kernel keeps changing it.
};

/// Where kernels that share buffers do best to keep them.
struct home {
  std::size_t key = 0;      ///< Of the device.
  bool is_spread = false;   ///< Each device keeps a part instead.
  double byte_seconds = 0;  ///< Of the link that leads there.
  double copy_seconds = 0;
};

struct workload {
  std::int64_t total = 0;  ///< The items of the launch.
  interval items{};        ///< Those to share out now.
  std::int64_t unit = 1;   ///< Shares begin at multiples of this, counted from items.first.
  bool irregular = false;  ///< Items may differ much in cost.
  std::vector<data_use> data{};
  /// By key: each device's fraction of the last launch on the same buffers. Empty if there was none.
  std::vector<double> previous{};
  /// It is only suspected of being irregular, so its launches may cost no more than a hundredth.
  bool is_opaque = false;
  /// Of its shared buffers. A share that runs elsewhere pays in full for fetching them, and for sending them back.
  std::optional<home> base{};
};

/// Whether moving a buffer counts in full, or spread over the launches that will profit.
enum class horizon : std::uint8_t { this_launch, long_run };

struct cost {
  double chunk = 0;   ///< Paid for each chunk.
  double common = 0;  ///< Paid once, before the first.
  double moving = 0;  ///< Bringing buffers from elsewhere.
  double in = 0;      ///< Streaming views in.
  double compute = 0;
  double out = 0;
  double deferred = 0;  ///< Moving results on after the launch. Not part of seconds().
  bool overlaps = false;

  /// The part of copying and computing that a single chunk cannot overlap.
  [[nodiscard]] double exposed() const;
  [[nodiscard]] double startup() const { return chunk + common; }
  [[nodiscard]] double seconds() const;
};

cost cost_of(const workload& work, const device_model& device, interval share, horizon view);

}  // namespace yoke::scheduler

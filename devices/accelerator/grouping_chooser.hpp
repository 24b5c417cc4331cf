#pragma once

#include <mutex>

#include "accelerator/connection.hpp"
#include "accelerator/groupings.hpp"
#include "tuner.hpp"

namespace yoke::devices {

/// The grouping of one chunk.
struct grouping_choice {
  std::size_t grouping = 0;
  kernel_module* tiled = nullptr;  ///< Null for plain code.
  /// If set, the tuner wants the chunk's time, under this number.
  std::optional<std::size_t> candidate{};
  double seconds_to_build = 0;
  bool is_first_use = false;  ///< A driver may then compile in the launch.
};

/// Chooses each chunk's grouping, by a guess at first and then by a tuner, and builds tiled code when it is first
/// chosen. Where that fails, the plain code runs. Any thread may call it.
class grouping_chooser {
 public:
  /// The kernel outlives it. Each tiling's listings get extensions such as "tiling1.cl".
  grouping_chooser(const device_description& device, const ir::function& kernel, std::int64_t largest_group,
                   listing_sink listings);
  ~grouping_chooser();
  grouping_chooser(const grouping_chooser&) = delete;
  grouping_chooser& operator=(const grouping_chooser&) = delete;

  const groupings all;

  /// For a chunk with those commands. A chunk that is not timed gets the best so far.
  grouping_choice choose(connection& link, std::span<const launch_shape> commands, const ir::bindings& bound,
                         bool is_timed);
  /// How long the device took over the chunk's commands.
  void note(const grouping_choice& choice, std::int64_t items, double seconds);
  /// Builds now what a launch over that range is likely to need.
  void prepare(connection& link, const ir::box& range);
  /// From now on every chunk gets this grouping, whatever its size.
  void pin(std::size_t grouping) { pinned_ = grouping; }

 private:
  struct usage {
    kernel_module* tiled = nullptr;  ///< The connection owns it.
    bool has_failed = false;
    bool was_used = false;
  };

  /// The caller holds the lock for these. The first gives the plain code in place of what cannot be built.
  grouping_choice take(connection& link, std::size_t grouping);
  void build(connection& link, std::size_t tiling);
  void unload();
  tuner& tuner_on(const device_info& info);

  const ir::function& kernel_;
  const listing_sink listings_;
  std::optional<std::size_t> pinned_;
  std::mutex mutex_;
  std::weak_ptr<connection> link_;
  std::vector<usage> usages_;  ///< By grouping.
  /// Its candidate 0 is the guess, and the others are the groupings in their order.
  std::optional<tuner> tuner_;
};

}  // namespace yoke::devices

#pragma once

#include <deque>

#include "workload.hpp"

namespace yoke::scheduler {

/// One device's speed within a launch: the model's at first, then corrected by each chunk that ends.
class pace {
 public:
  /// `share` is what the device is expected to do.
  pace(const workload& work, const device_model& device, interval share);

  /// `elsewhere` says that its items may cost something quite different from those before.
  void started(std::int64_t items, double now, bool elsewhere = false);
  /// The oldest chunk in flight ended.
  void finished(double when);

  [[nodiscard]] std::size_t in_flight() const { return flying_.size(); }
  /// Copies included. One slow chunk moves it only so far, but a chunk that is overdue counts already.
  [[nodiscard]] double item_seconds(double now) const;
  /// As above, or the latest chunk's if that was slower.
  [[nodiscard]] double cautious_item_seconds(double now) const;
  /// The items that have been timed since the device last went elsewhere. Infinite if it never did.
  [[nodiscard]] double items_known_nearby() const;
  /// When it could begin to compute another chunk.
  [[nodiscard]] double free_at(double now) const;
  /// The most items that the next chunk may have, for the device's memory and its limit on time.
  [[nodiscard]] std::int64_t longest(double now) const;
  /// A number of items that suits the device: near `wanted`, at least 1, and at most longest().
  [[nodiscard]] std::int64_t fitted(double wanted, double now) const;

  const device_model model;
  const cost planned;  ///< Of the expected share.

 private:
  struct flight {
    double items;
    double since;
    bool elsewhere;
  };

  [[nodiscard]] double oldest_began() const;

  std::int64_t step_;
  std::int64_t probe_;
  std::int64_t trusted_;   ///< How many items may be supposed to cost about the same.
  double worth_a_launch_;  ///< The seconds of a chunk that is allowed even so.
  std::deque<flight> flying_;
  double last_end_ = 0;
  std::int64_t largest_ended_ = 0;
  /// Sums in which older chunks fade.
  double seconds_;
  double items_ = 1;
  double latest_item_seconds_;
  double known_nearby_ = std::numeric_limits<double>::infinity();
  bool latest_was_slow_ = false;
};

/// A count of items from a real number of any size.
std::int64_t whole_items(double items);

}  // namespace yoke::scheduler

#pragma once

// How a kernel's range is divided between processes. Each of them runs this on the same timings, and so they agree.

#include "split.hpp"

namespace yoke::scheduler {

class rank_split {
 public:
  /// With a guess at each rank's speed.
  explicit rank_split(std::vector<double> speeds) : weights_(std::move(speeds)) {}

  /// One interval for each rank, in order, cut at multiples of `unit`.
  [[nodiscard]] std::vector<interval> shares(std::int64_t items, std::int64_t unit) const;

  /// Takes the seconds that each rank needed for its share. The split follows lasting differences, but not jitter,
  /// since buffers must move with it.
  void learn(std::span<const interval> given, std::span<const double> seconds);

 private:
  std::vector<double> weights_;
  /// For each of the last launches with these weights: each rank's part of the summed rates, or 0 if it had no items.
  std::vector<std::vector<double>> samples_;
  /// How far a change goes. A range whose items are dearest where it is cut needs short steps.
  double stride_ = 1;
  std::vector<double> last_change_;
};

}  // namespace yoke::scheduler

#pragma once

// Timing on a machine whose speed drifts: rivals run back to back, and are compared within each round.

#include <functional>
#include <span>
#include <vector>

namespace suite {

/// One rival's seconds, by round.
using timings = std::vector<double>;

/// Runs each rival once in each round, in an order that changes.
std::vector<timings> race(std::span<const std::function<void()>> rivals, int rounds);

/// There must be a value.
double median(std::vector<double> values);

/// The ideal time, 1 / Σ(1 / time of each device alone), over the time together. The median of the rounds.
double efficiency(std::span<const timings> alone, const timings& together);

}  // namespace suite

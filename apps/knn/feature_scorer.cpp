#include "knn/feature_scorer.hpp"

#include <algorithm>
#include <numeric>

namespace knn {

feature_scorer::feature_scorer(const points& rows, const rule& how)
    : rows_(rows),
      rule_(how),
      batch_(std::clamp<std::int64_t>((1 << 22) / (rows.count * how.k), 1, 128)),
      lists_(rows, how.k, batch_),
      losses_(batch_ * rows.padded_count()) {}

void feature_scorer::evaluate(std::span<const indices> masks) {
  const column_sets sets(rows_, masks);
  nearest(rows_, rows_, sets, skip::itself, lists_);
  find_losses(rows_, rows_, lists_, std::ssize(masks), rule_, losses_);
  const auto losses = losses_.read_span(0, masks.size() * static_cast<std::size_t>(rows_.padded_count()));
  for (const float* own = losses.data(); const indices& mask : masks) {
    const double total = std::accumulate(own, own + rows_.count, 0.0);
    known_[mask] = static_cast<float>(rule_.accuracy(total / static_cast<double>(rows_.count)));
    own += rows_.padded_count();
  }
  evaluations_ += std::ssize(masks);
}

void feature_scorer::operator()(population& masks, std::int64_t first) {
  const std::vector<indices> wanted = masks.masks(first, masks.count);
  std::vector<indices> unknown;
  for (const indices& mask : wanted) {
    if (known_.try_emplace(mask).second) unknown.push_back(mask);
  }
  for (std::span left(unknown); !left.empty();) {
    const std::size_t count = std::min(left.size(), static_cast<std::size_t>(batch_));
    evaluate(left.first(count));
    left = left.subspan(count);
  }
  std::vector<float> accuracies(wanted.size());
  std::ranges::transform(wanted, accuracies.begin(), [&](const indices& mask) { return known_.at(mask); });
  masks.accuracies.write(static_cast<std::size_t>(first), accuracies);
}

}  // namespace knn

#include "rank_split.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace yoke::scheduler {
namespace {

/// Launches that are shorter than this say little, and cannot gain much.
constexpr double shortest_telling = 100e-6;
constexpr std::size_t samples_for_a_median = 3;
/// How much longer than the ideal a launch may take: the first with a new kernel, and the median of later ones.
constexpr double first_slack = 0.10;
constexpr double lasting_slack = 0.03;
/// Of an even share. A rank must keep some items, to be measured by.
constexpr double least_weight = 1e-3;

double sum_of(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

std::vector<interval> rank_split::shares(std::int64_t items, std::int64_t unit) const {
  const std::int64_t units = (items - 1) / unit + 1;
  std::vector<interval> parts = split_in_proportion(units, weights_);
  for (interval& part : parts)
    part = {part.first == units ? items : part.first * unit, part.last == units ? items : part.last * unit};
  return parts;
}

void rank_split::learn(std::span<const interval> given, std::span<const double> seconds) {
  if (*std::ranges::max_element(seconds) < shortest_telling) return;
  const std::size_t ranks = weights_.size();
  std::vector<double>& rates = samples_.emplace_back(ranks);
  for (std::size_t k = 0; k < ranks; ++k)
    rates[k] = seconds[k] > 0 ? static_cast<double>(given[k].size()) / seconds[k] : 0;
  for (const double all = sum_of(rates); double& rate : rates) rate /= all;
  if (samples_.size() > samples_for_a_median) samples_.erase(samples_.begin());
  const bool is_first = last_change_.empty() && samples_.size() == 1;
  if (!is_first && samples_.size() < samples_for_a_median) return;

  // A rank that had no items keeps its weight.
  std::vector<double> change(ranks);
  std::vector<double> ideal(ranks);
  double measured_weight = 0;
  for (std::size_t k = 0; k < ranks; ++k) {
    const auto [a, b, c] = std::array{samples_.front()[k], samples_[samples_.size() / 2][k], samples_.back()[k]};
    ideal[k] = std::clamp(b, std::min(a, c), std::max(a, c));
    measured_weight += ideal[k] > 0 ? weights_[k] : 0;
  }
  double excess = 0;
  for (std::size_t k = 0; k < ranks; ++k) {
    if (ideal[k] == 0) continue;
    const double wanted = ideal[k] / sum_of(ideal) * measured_weight;
    change[k] = wanted - weights_[k];
    excess = std::max(excess, weights_[k] / wanted - 1);
  }
  if (excess <= (is_first ? first_slack : lasting_slack)) return;
  const bool turns_back =
      !last_change_.empty() && std::inner_product(change.begin(), change.end(), last_change_.begin(), 0.0) < 0;
  stride_ = std::clamp(stride_ * (turns_back ? 0.5 : 1.25), 1.0 / 32, 1.0);
  const double least = least_weight * sum_of(weights_) / static_cast<double>(ranks);
  for (std::size_t k = 0; k < ranks; ++k) weights_[k] = std::max(weights_[k] + stride_ * change[k], least);
  last_change_ = std::move(change);
  samples_.clear();
}

}  // namespace yoke::scheduler

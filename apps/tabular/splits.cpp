#include "tabular/splits.hpp"

#include <algorithm>
#include <random>

namespace tabular {
namespace {

/// By stratum, and at random within each. std::shuffle would differ between standard libraries.
indices shuffled(const dataset& data, const indices& rows, std::uint64_t seed) {
  const std::vector<float> strata = strata_of(data, rows);
  std::mt19937_64 random(seed);
  std::vector<std::tuple<float, std::uint64_t, std::size_t>> keyed;
  keyed.reserve(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) keyed.emplace_back(strata[k], random(), rows[k]);
  std::ranges::sort(keyed);
  indices order(rows.size());
  std::ranges::transform(keyed, order.begin(), [](const auto& entry) { return std::get<2>(entry); });
  return order;
}

}  // namespace

std::vector<float> strata_of(const dataset& data, const indices& rows) {
  std::vector<float> strata(rows.size());
  std::ranges::transform(rows, strata.begin(), [&](std::size_t row) { return data.labels[row]; });
  if (data.columns.label.is_nominal) return strata;
  std::vector<float> sorted = strata;
  std::ranges::sort(sorted);
  for (float& label : strata) {
    const std::int64_t fifth = 5 * (std::ranges::lower_bound(sorted, label) - sorted.begin()) / std::ssize(sorted);
    label = static_cast<float>(fifth);
  }
  return strata;
}

std::vector<indices> stratified_folds(const dataset& data, std::size_t folds, std::uint64_t seed) {
  std::vector<indices> result(folds);
  for (std::size_t dealt = 0; const std::size_t row : shuffled(data, all_indices(data.rows()), seed))
    result[dealt++ % folds].push_back(row);
  for (indices& fold : result) std::ranges::sort(fold);
  return result;
}

indices stratified_sample(const dataset& data, const indices& rows, std::size_t count, std::uint64_t seed) {
  const indices order = shuffled(data, rows, seed);
  indices sample(count);
  for (std::size_t k = 0; k < count; ++k) sample[k] = order[(2 * k + 1) * order.size() / (2 * count)];
  std::ranges::sort(sample);
  return sample;
}

indices all_but(const dataset& data, const indices& rows) {
  indices rest;
  std::ranges::set_difference(all_indices(data.rows()), rows, std::back_inserter(rest));
  return rest;
}

}  // namespace tabular

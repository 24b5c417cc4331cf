#include "knn/rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace knn {

using yoke::f32;
using yoke::for_;
using yoke::i32;

namespace {

/// Of classes with equally many votes, the one with the nearest neighbour is met first. A vote compares each pair, so
/// only a small one is unrolled.
f32 winner_of(std::span<const f32> labels) {
  f32 winner;
  i32 most;
  const auto consider = [&](const f32& candidate) {
    i32 votes;
    for (const f32& other : labels) votes += other == candidate;
    winner = select(votes > most, candidate, winner);
    most = max(most, votes);
  };
  if (labels.size() <= 12) {
    for (const f32& candidate : labels) consider(candidate);
    return winner;
  }
  yoke::array<float, largest_k> candidates;
  for (std::size_t place = 0; place < labels.size(); ++place) candidates[place] = labels[place];
  for_(0, std::ssize(labels), [&](auto place) { consider(candidates[place]); });
  return winner;
}

}  // namespace

f32 rule::loss(const f32& label, std::span<const f32> neighbours_labels) const {
  if (is_regression()) {
    f32 total;
    for (const f32& other : neighbours_labels) total += (other - label) / spread;
    // An outlier among test rows must not make a sum infinite.
    const f32 error = min(abs(total / k), 1e15F);
    return error * error;
  }
  if (count_to_pass == 0) return winner_of(neighbours_labels) != label;
  i32 votes;
  for (const f32& other : neighbours_labels) votes += other == label;
  return votes < count_to_pass;
}

float rule::loss(float label, std::span<const float> neighbours_labels) const {
  if (is_regression()) {
    float total = 0;
    for (const float other : neighbours_labels) total += (other - label) / spread;
    const float error = total / static_cast<float>(k);
    return error * error;
  }
  const auto votes_for = [&](float candidate) { return std::ranges::count(neighbours_labels, candidate); };
  const bool is_right = count_to_pass != 0 ? votes_for(label) >= count_to_pass
                                           : *std::ranges::max_element(neighbours_labels, {}, votes_for) == label;
  return is_right ? 0 : 1;
}

float spread_of(std::span<const float> labels) {
  const auto count = static_cast<double>(labels.size());
  const double centre = std::accumulate(labels.begin(), labels.end(), 0.0) / count;
  double squares = 0;
  for (const float label : labels) squares += (label - centre) * (label - centre);
  return std::max(static_cast<float>(std::sqrt(squares / count)), std::numeric_limits<float>::min());
}

void find_losses(const points& known, const points& queries, const neighbour_lists& lists, std::int64_t sets,
                 const rule& how, yoke::buffer<float>& into) {
  const auto judge = [&](auto set, auto block, auto lane) {
    const auto start = lists.start<yoke::i64>(set, block, lane);
    const auto query = block * block_size + lane;
    std::vector<f32> labels;
    labels.reserve(static_cast<std::size_t>(how.k));
    for (int place = 0; place < how.k; ++place) labels.push_back(known.labels[lists.rows[start + place * block_size]]);
    into[set * queries.padded_count() + query] = how.loss(queries.labels[query], labels);
  };
  yoke::parallel_for(yoke::range3{sets, queries.blocks(), block_size}, judge, {.name = "vote"});
}

std::vector<float> losses_of(const points& known, const points& queries, const rule& how, skip passed_over,
                             const progress& done) {
  return losses_of(known, queries, how, nearest(known, queries, how.k, passed_over, done));
}

std::vector<float> losses_of(const points& known, const points& queries, const rule& how,
                             const neighbour_lists& lists) {
  yoke::buffer<float> losses(queries.padded_count());
  find_losses(known, queries, lists, 1, how, losses);
  std::vector<float> result(static_cast<std::size_t>(queries.count));
  losses.read(0, result);
  return result;
}

}  // namespace knn

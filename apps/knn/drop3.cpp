// Kernels find all neighbours. Each decision depends on those before it, so the host takes them one by one.

#include "knn/drop3.hpp"

#include <algorithm>
#include <numeric>

namespace knn {
namespace {

indices without_noise(const points& rows, const rule& how, const progress& done) {
  const std::vector<float> losses = losses_of(rows, rows, how, skip::itself, done);
  const double mean_loss = std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(rows.count);
  indices kept = all_indices(losses.size());
  std::erase_if(kept, [&](std::size_t row) { return losses[row] > (how.is_regression() ? 4 * mean_loss : 0); });
  return std::ssize(kept) > how.k + 1 ? kept : all_indices(losses.size());
}

indices furthest_from_enemies_first(const points& rows, const indices& kept, std::span<const float> strata,
                                    const progress& done) {
  points by_stratum(rows, kept);
  std::ranges::transform(kept, by_stratum.labels.write_span().data(), [&](std::size_t row) { return strata[row]; });
  // Lists of one entry lie in the queries' order.
  const neighbour_lists enemies = nearest(by_stratum, by_stratum, 1, skip::same_label, done);
  yoke::buffer<float> keys(kept.size());
  yoke::parallel_for(kept.size(), [&](auto k) { keys[k] = enemies.distances[k]; }, {.name = "enemies"});
  indices order = kept;
  yoke::sort_by_key(keys, order);
  // Of duplicates, the earliest are everyone's neighbours, so they go last.
  std::ranges::reverse(order);
  return order;
}

/// Each row's k + 1 nearest among the rows that are still kept, and who has whom among those.
class neighbourhoods {
 public:
  neighbourhoods(const points& rows, const indices& kept, const rule& how, std::int64_t list_length)
      : rows_(rows),
        rule_(how),
        wanted_(static_cast<std::size_t>(how.k) + 1),
        list_length_(list_length + std::int64_t{2} * how.k + 2),
        labels_(rows.labels.to_vector()),
        kept_(kept),
        is_kept_(static_cast<std::size_t>(rows.count)),
        lists_(is_kept_.size()),
        associates_(is_kept_.size()),
        count_(kept.size()) {
    for (const std::size_t row : kept) is_kept_[row] = true;
    refill(all_indices(lists_.size()));
    for (std::size_t row = 0; row < lists_.size(); ++row) {
      for (std::size_t place = 0; place < wanted_; ++place) associates_[lists_[row][place]].push_back(row);
    }
  }

  /// Every row must still find k + 1 others afterwards.
  [[nodiscard]] bool can_spare_one() const { return count_ > wanted_ + 1; }

  [[nodiscard]] bool is_needed(std::size_t row) const {
    double with = 0;
    double without = 0;
    for (const std::size_t associate : associates_[row]) {
      with += loss_of(associate, associate);
      without += loss_of(associate, row);
    }
    return without > with;
  }

  void drop(std::size_t row) {
    is_kept_[row] = false;
    --count_;
    for (const std::size_t associate : associates_[row]) {
      if (forget_dropped(associate) < wanted_) refill_short_lists();
      associates_[lists_[associate][wanted_ - 1]].push_back(associate);
    }
    associates_[row] = {};
  }

  const indices& kept() {
    std::erase_if(kept_, [&](std::size_t row) { return !is_kept_[row]; });
    return kept_;
  }

 private:
  [[nodiscard]] float loss_of(std::size_t row, std::size_t passed_over) const {
    std::vector<float> votes;
    for (const std::uint32_t other : lists_[row]) {
      if (std::ssize(votes) == rule_.k) break;
      if (other != passed_over) votes.push_back(labels_[other]);
    }
    return rule_.loss(labels_[row], votes);
  }

  std::size_t forget_dropped(std::size_t row) {
    std::erase_if(lists_[row], [&](std::uint32_t other) { return !is_kept_[other]; });
    return lists_[row].size();
  }

  /// Also those that will soon be short, so that there are few searches.
  void refill_short_lists() {
    indices wanting = all_indices(lists_.size());
    const std::size_t enough = std::min(static_cast<std::size_t>(list_length_) * 3 / 4, count_ - 1);
    std::erase_if(wanting, [&](std::size_t row) { return forget_dropped(row) >= std::max(enough, wanted_); });
    // Where the same lists keep running out, longer ones save searches.
    if (++refills_ % 4 == 0 && list_length_ < std::min<std::int64_t>((1 << 25) / rows_.count, rows_.count / 16))
      list_length_ *= 2;
    refill(wanting);
  }

  void refill(const indices& wanting) {
    const points known(rows_, kept());
    const neighbour_lists found = nearest(known, points(rows_, wanting), list_length_, skip::itself);
    const auto others = found.rows.read_span();
    const auto distances = found.distances.read_span();
    for (std::size_t k = 0; k < wanting.size(); ++k) {
      std::vector<std::uint32_t>& list = lists_[wanting[k]] = {};
      for (std::int64_t place = 0; place < found.length; ++place) {
        const auto at = static_cast<std::size_t>(found.start(static_cast<std::int64_t>(k)) + place * block_size);
        if (distances[at] < HUGE_VALF)
          list.push_back(static_cast<std::uint32_t>(kept_[static_cast<std::size_t>(others[at])]));
      }
    }
  }

  const points& rows_;
  const rule& rule_;
  std::size_t wanted_;
  std::int64_t list_length_;
  std::vector<float> labels_;
  indices kept_;
  std::vector<bool> is_kept_;
  std::vector<std::vector<std::uint32_t>> lists_;  ///< Beyond the first k + 1, some may have been dropped.
  std::vector<indices> associates_;
  std::size_t count_;
  int refills_ = 0;
};

}  // namespace

indices drop3(const points& rows, std::span<const float> strata, const rule& how, const progress& done,
              std::int64_t list_length) {
  indices clean = without_noise(rows, how, part_of(done, 0, 0.2));
  if (std::ssize(clean) <= how.k + 2) return clean;
  const indices order = furthest_from_enemies_first(rows, clean, strata, part_of(done, 0.2, 0.35));
  neighbourhoods state(rows, clean, how, list_length);
  for (std::size_t k = 0; k < order.size() && state.can_spare_one(); ++k) {
    if (!state.is_needed(order[k])) state.drop(order[k]);
    if (done && k % 256 == 0) done(0.55 + 0.45 * static_cast<double>(k) / static_cast<double>(order.size()));
  }
  return state.kept();
}

}  // namespace knn

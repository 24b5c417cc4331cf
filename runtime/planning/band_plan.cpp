#include "planning/band_plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "host/threads.hpp"

namespace yoke::runtime {
namespace {

using band_pieces = std::vector<band_regions::piece>;
/// For each band of a launch, the bands of an earlier one that must run before it.
using band_conflicts = std::vector<std::vector<std::int32_t>>;

void put_in_order(band_pieces& pieces) {
  std::ranges::sort(pieces, {}, [](const band_regions::piece& own) { return own.bytes.first; });
  std::int64_t reach = 0;
  for (band_regions::piece& own : pieces) own.reach = reach = std::max(reach, own.bytes.last);
}

/// False if a band meets so many that the two launches are no use to each other.
bool add_conflicts(const band_pieces& earlier, const band_pieces& later, band_conflicts& found) {
  constexpr std::size_t most_met = 32;
  for (const band_regions::piece& own : later) {
    std::vector<std::int32_t>& met = found[static_cast<std::size_t>(own.band)];
    auto other = std::ranges::upper_bound(earlier, own.bytes.first, {}, &band_regions::piece::reach);
    for (; other != earlier.end() && other->bytes.first < own.bytes.last; ++other) {
      if (other->bytes.last <= own.bytes.first || std::ranges::count(met, other->band) > 0) continue;
      if (met.size() == most_met) return false;
      met.push_back(other->band);
    }
  }
  return true;
}

class band_planner {
 public:
  band_planner(std::span<const band_regions* const> launches, std::int32_t stretches)
      : launches_(launches), bands_(launches[0]->cuts.size() - 1), stretches_(static_cast<std::size_t>(stretches)) {}

  /// Adds the next launch, unless too many of its bands would find their data gone.
  bool add_launch(std::int64_t cache_bytes) {
    const std::size_t next = nodes_.size() / bands_;
    for (std::size_t earlier = 0; earlier < next; ++earlier) {
      if (conflicts_between(earlier, next) == nullptr) return false;
    }
    data_ |= launches_[next]->all;
    const auto band_bytes = static_cast<std::size_t>(data_.total()) / bands_ + 1;
    for (std::size_t band = 0; band < bands_; ++band) nodes_.push_back({.turn = band});
    for_each_dependence(next, [&](std::size_t later, std::size_t earlier) {
      node& own = nodes_[later];
      own.turn = std::max(own.turn, nodes_[earlier].turn);
      own.is_left = own.is_left || nodes_[earlier].is_left || stretch_of(earlier) != stretch_of(later);
    });
    std::size_t near = 0;
    for (std::size_t band = 0; band < bands_; ++band) {
      const node& own = nodes_[next * bands_ + band];
      near += !own.is_left && (own.turn - band + 1) * band_bytes <= static_cast<std::size_t>(cache_bytes) ? 1 : 0;
    }
    if (4 * near >= 3 * bands_) return true;
    nodes_.resize(next * bands_);
    return false;
  }

  band_plan finish() {
    band_plan plan{nodes_.size() / bands_, {}};
    std::vector<std::size_t> wedge(nodes_.size());
    std::iota(wedge.begin(), wedge.end(), 0);
    const auto root_of = [&](std::size_t at) {
      while (wedge[at] != at) at = wedge[at] = wedge[wedge[at]];
      return at;
    };
    std::vector<std::size_t> order = wedge;
    for (std::size_t launch = 0; launch < plan.launches; ++launch) {
      for_each_dependence(launch, [&](std::size_t later, std::size_t earlier) {
        if (nodes_[earlier].is_left) wedge[root_of(later)] = root_of(earlier);
      });
    }
    std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(nodes_[at].turn, at); });
    plan.phases[0].resize(stretches_);
    std::map<std::size_t, std::vector<band_step>> wedges;
    for (const std::size_t at : order) {
      auto& list = nodes_[at].is_left ? wedges[root_of(at)] : plan.phases[0][stretch_of(at)];
      list.push_back({static_cast<std::int32_t>(at / bands_), static_cast<std::int32_t>(at % bands_)});
    }
    for (auto& [root, list] : wedges) plan.phases[1].push_back(std::move(list));
    return plan;
  }

 private:
  /// One band of one launch.
  struct node {
    std::size_t turn = 0;  ///< It can run once the first launch has got to this band.
    bool is_left = false;  ///< It is in a wedge.
  };

  [[nodiscard]] std::size_t stretch_of(std::size_t at) const { return at % bands_ * stretches_ / bands_; }

  /// Null if there are too many. Launches that repeat share their regions, and so their conflicts.
  const band_conflicts* conflicts_between(std::size_t earlier, std::size_t later) {
    const band_regions& one = *launches_[earlier];
    const band_regions& other = *launches_[later];
    const auto [known, is_new] = conflicts_.try_emplace({&one, &other});
    band_conflicts& found = known->second;
    if (is_new) {
      found.resize(bands_);
      if (!add_conflicts(one.writes, other.reads, found) || !add_conflicts(one.writes, other.writes, found) ||
          !add_conflicts(one.reads, other.writes, found))
        found.clear();
    }
    return found.empty() ? nullptr : &found;
  }

  /// Calls `visit(later, earlier)` with the nodes of the launch, and each that they must follow.
  template <class Visit>
  void for_each_dependence(std::size_t launch, const Visit& visit) {
    for (std::size_t earlier = 0; earlier < launch; ++earlier) {
      const band_conflicts& conflicts = *conflicts_between(earlier, launch);
      for (std::size_t band = 0; band < bands_; ++band) {
        for (const std::int32_t other : conflicts[band])
          visit(launch * bands_ + band, earlier * bands_ + static_cast<std::size_t>(other));
      }
    }
  }

  std::span<const band_regions* const> launches_;
  const std::size_t bands_;
  const std::size_t stretches_;
  std::vector<node> nodes_;  ///< For one launch after another.
  std::map<std::pair<const band_regions*, const band_regions*>, band_conflicts> conflicts_;
  ir::interval_set data_;
};

}  // namespace

band_regions::band_regions(const variant& code, const launch_request& call, std::int32_t bands, std::int64_t unit) {
  const std::int64_t units = call.range.items() / unit;
  for (std::int32_t band = 0; band < bands; ++band)
    cuts.push_back(static_cast<std::int64_t>(ir::wide{units} * band / bands) * unit);
  cuts.push_back(call.range.items());

  std::vector<ir::footprint> by_band(static_cast<std::size_t>(bands));
  devices::run_on_host_threads(bands, 1, [&](std::int64_t from, std::int64_t to) {
    for (auto band = static_cast<std::size_t>(from); band < static_cast<std::size_t>(to); ++band)
      by_band[band] = code.footprint(call, cuts[band], cuts[band + 1]);
  });
  for (std::int32_t band = 0; const ir::footprint& regions : by_band) {
    for (std::size_t alias = 0; alias < regions.size(); ++alias) {
      if (call.bound.arrays[alias].life.counter == nullptr) continue;
      for (const ir::interval& bytes : ir::intervals_around(regions[alias].reads)) reads.push_back({bytes, band});
      for (const ir::interval& bytes : ir::intervals_around(regions[alias].writes)) writes.push_back({bytes, band});
    }
    ++band;
  }
  for (band_pieces* pieces : {&reads, &writes}) {
    put_in_order(*pieces);
    ir::interval_set own;
    for (const piece& each : *pieces) own.add(each.bytes);
    all |= own;
  }
}

band_plan plan_bands(std::span<const band_regions* const> launches, std::int32_t stretches, std::int64_t cache_bytes) {
  band_planner planner(launches, stretches);
  for (std::size_t count = 0; count < launches.size() && planner.add_launch(cache_bytes);) ++count;
  return planner.finish();
}

}  // namespace yoke::runtime

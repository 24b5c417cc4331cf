#include "knn/ties.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>

#include "knn/shortlist.hpp"
#include "tabular/words.hpp"

namespace knn {
namespace {

using yoke::f32;
using yoke::i64;

/// Quantities are summed as whole numbers of this part of their spread, so that the order of the terms cannot show.
constexpr float steps_in_spread = 1 << 24;

/// For each query, the known rows at exactly its limit: how many each class has, or else how many there are and the
/// sum of their labels in steps. A query's tallies lie `queries.padded_count()` apart.
std::vector<std::int64_t> tally_at_limits(const points& known, const points& queries, const column_sets& columns,
                                          skip passed_over, const std::vector<float>& limits, const rule& how,
                                          std::int64_t tallies) {
  const std::int64_t pitch = queries.padded_count();
  yoke::buffer<std::int64_t> found(tallies * pitch);
  const yoke::buffer<float> limit_of(limits);
  for_each_interval(known, {}, [&](std::int64_t first, std::int64_t last) {
    const auto scan = [&](auto block, auto lane) {
      const i64 query = block * block_size + lane;
      const f32 limit = limit_of[query];
      yoke::for_(first, last, group_size, [&](auto group_start) {
        const group distances = distances_to_group(columns, 0, queries, block, lane, known, group_start);
        yoke::boolean has_any;
        for (const f32& distance : distances) has_any = has_any | (distance == limit);
        yoke::if_(!has_any, [] { yoke::continue_(); });
        i64 row = group_start;
        for (const f32& distance : distances) {
          const auto ties =
              (distance == limit) & (row < known.count) & is_allowed(known, row, queries, query, passed_over);
          yoke::if_(ties, [&] {
            if (how.is_regression()) {
              found[query] += 1;
              found[pitch + query] += yoke::cast<std::int64_t>(known.labels[row] / how.spread * steps_in_spread);
            } else {
              const i64 label = clamp(yoke::cast<std::int64_t>(known.labels[row]), i64(0), i64(tallies - 1));
              yoke::disjoint(found)[label * pitch + query] += 1;
            }
          });
          row += 1;
        }
      });
    };
    yoke::parallel_for(yoke::range2{queries.blocks(), block_size}, scan, {.name = "ties"});
  });
  return found.to_vector();
}

/// One query's neighbours: those that are nearer than the k-th, and those that are exactly as far.
struct neighbourhood {
  struct neighbour {
    float distance;
    float label;
  };

  [[nodiscard]] float regression_loss(const rule& how, float label) const {
    double total = static_cast<double>(tallies[1]) / steps_in_spread * static_cast<double>(shared_places(how)) /
                   static_cast<double>(tallies[0]);
    for (const neighbour& one : nearer) total += static_cast<double>(one.label) / how.spread;
    const double error = std::min(std::abs(total / how.k - static_cast<double>(label) / how.spread), 1e15);
    return static_cast<float>(error * error);
  }

  [[nodiscard]] float class_loss(const rule& how, float label, const indices& ranks) const {
    // Counted in parts of a vote, of which a whole one has as many as there are rows that tie.
    const std::int64_t whole = std::accumulate(tallies.begin(), tallies.end(), std::int64_t{0});
    struct standing {
      std::int64_t votes = 0;
      float nearest = HUGE_VALF;
    };
    std::map<std::size_t, standing> classes;
    for (std::size_t code = 0; code < tallies.size(); ++code) {
      if (tallies[code] > 0) classes[code].votes = tallies[code] * shared_places(how);
    }
    for (const neighbour& one : nearer) {
      standing& own = classes[static_cast<std::size_t>(one.label)];
      own = {own.votes + whole, std::min(own.nearest, one.distance)};
    }
    const auto truth = static_cast<std::size_t>(label);
    if (how.count_to_pass != 0) return classes[truth].votes >= how.count_to_pass * whole ? 0 : 1;
    const auto winner = std::ranges::min_element(classes, {}, [&](const auto& entry) {
      return std::tuple(-entry.second.votes, entry.second.nearest, ranks[entry.first]);
    });
    return winner->first == truth ? 0 : 1;
  }

  [[nodiscard]] std::int64_t shared_places(const rule& how) const { return how.k - std::ssize(nearer); }

  std::vector<neighbour> nearer;
  std::vector<std::int64_t> tallies;
};

std::uint64_t mixed(std::uint64_t state, std::uint64_t more) {
  state = (state ^ more) * 0x9e3779b97f4a7c15 + 1;
  return (state ^ state >> 29) * 0xbf58476d1ce4e5b9 ^ state >> 32;
}

/// A word's code depends on where it first stands, so its letters are taken.
std::vector<std::uint64_t> hashes_of_words(const tabular::column& own) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(own.words.size());
  for (const std::string& word : own.words) {
    std::uint64_t hash = 0;
    for (const char c : tabular::folded(word)) hash = mixed(hash, static_cast<unsigned char>(c));
    hashes.push_back(hash);
  }
  return hashes;
}

}  // namespace

fair_vote::fair_vote(const rule& how, std::span<const std::string> classes) : rule_(how), ranks_(classes.size()) {
  std::vector<std::pair<std::string, std::string_view>> names;
  for (const std::string& name : classes) names.emplace_back(tabular::folded(name), name);
  indices order = all_indices(classes.size());
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return names[a] < names[b]; });
  for (std::size_t rank = 0; const std::size_t code : order) ranks_[code] = rank++;
}

std::vector<float> fair_vote::losses(const points& known, const points& queries, skip passed_over,
                                     const progress& done) const {
  return settle(known, queries, column_sets(known), passed_over,
                nearest(known, queries, rule_.k + 1, passed_over, done));
}

std::vector<float> fair_vote::losses(const points& known, const points& queries, const indices& columns) const {
  const column_sets chosen(known, std::array{columns});
  neighbour_lists lists(queries, rule_.k + 1);
  nearest(known, queries, chosen, skip::none, lists);
  return settle(known, queries, chosen, skip::none, lists);
}

// The lists have one more than k, so a query whose distances all differ has no tie, and the plain rule is fair to it.
std::vector<float> fair_vote::settle(const points& known, const points& queries, const column_sets& columns,
                                     skip passed_over, const neighbour_lists& lists) const {
  std::vector<float> losses = losses_of(known, queries, rule_, lists);
  const auto distances = lists.distances.read_span();
  const auto rows = lists.rows.read_span();
  const auto entry = [&](std::size_t query, int place) {
    return static_cast<std::size_t>(lists.start(static_cast<std::int64_t>(query)) + place * block_size);
  };
  indices tied = all_indices(losses.size());
  std::erase_if(tied, [&](std::size_t query) {
    int place = 0;
    while (place < rule_.k && distances[entry(query, place)] < distances[entry(query, place + 1)]) ++place;
    return place == rule_.k;
  });
  if (tied.empty()) return losses;

  const std::vector<float> known_labels = known.labels.to_vector();
  const std::vector<float> labels = queries.labels.to_vector();
  const std::size_t tallies = rule_.is_regression() ? 2 : ranks_.size();
  const std::size_t batch = std::max<std::size_t>((std::size_t{1} << 22) / tallies, 1);
  for (std::span left(tied); !left.empty(); left = left.subspan(std::min(batch, left.size()))) {
    const std::span some = left.first(std::min(batch, left.size()));
    const points again(queries, some);
    std::vector<float> limits(static_cast<std::size_t>(again.padded_count()), -1);
    for (std::size_t k = 0; k < some.size(); ++k) limits[k] = distances[entry(some[k], rule_.k - 1)];
    const std::vector<std::int64_t> found =
        tally_at_limits(known, again, columns, passed_over, limits, rule_, static_cast<std::int64_t>(tallies));
    for (std::size_t k = 0; const std::size_t query : some) {
      neighbourhood around;
      for (int place = 0; distances[entry(query, place)] < limits[k]; ++place)
        around.nearer.push_back(
            {distances[entry(query, place)], known_labels[static_cast<std::size_t>(rows[entry(query, place)])]});
      for (std::size_t tally = 0; tally < tallies; ++tally) around.tallies.push_back(found[tally * limits.size() + k]);
      losses[query] = rule_.is_regression() ? around.regression_loss(rule_, labels[query])
                                            : around.class_loss(rule_, labels[query], ranks_);
      ++k;
    }
  }
  return losses;
}

neutral_order::neutral_order(const tabular::dataset& data) : keys_(data.rows()) {
  const std::size_t width = data.columns.features.size();
  std::vector<std::vector<std::uint64_t>> words;
  words.reserve(width + 1);
  for (const tabular::column& feature : data.columns.features) words.push_back(hashes_of_words(feature));
  words.push_back(hashes_of_words(data.columns.label));
  std::unordered_map<std::uint64_t, std::uint64_t> copies;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    std::uint64_t hash = 0;
    for (std::size_t k = 0; k <= width; ++k) {
      const float value = k < width ? data.values[row * width + k] : data.labels[row];
      hash = mixed(hash,
                   words[k].empty() ? std::bit_cast<std::uint32_t>(value) : words[k][static_cast<std::size_t>(value)]);
    }
    // Equal rows are scattered too, or one class of a group of duplicates would come first with all its rows.
    keys_[row] = mixed(mixed(hash, 0), copies[hash]++);
  }
}

indices neutral_order::sorted(indices rows) const {
  std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(keys_[row], row); });
  return rows;
}

}  // namespace knn

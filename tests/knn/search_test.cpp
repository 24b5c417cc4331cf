#include <set>

#include "knn/brute_force.hpp"
#include "knn/drop3.hpp"
#include "knn/feature_scorer.hpp"
#include "knn/instance_scorer.hpp"
#include "knn/study.hpp"

namespace yoke::testing {
namespace {

knn::population population_of(std::int64_t genes, const std::vector<knn::indices>& masks) {
  knn::population result(genes, std::ssize(masks));
  const auto bits = result.bits.write_span();
  for (std::size_t member = 0; member < masks.size(); ++member) {
    result.sizes.write_span()[member] = static_cast<int>(masks[member].size());
    for (const std::size_t gene : masks[member]) bits[gene / 32 * masks.size() + member] |= 1U << gene % 32;
  }
  return result;
}

TEST(instance_scores, are_those_of_brute_force_however_short_the_lists) {
  const tabular::dataset data = made_up_table(70, 3, 4);
  const knn::points all = unscaled(data);
  std::mt19937 random(1);
  std::vector<knn::indices> masks{{}, {5}};
  for (unsigned density = 1; density <= 20; ++density) {
    knn::indices& mask = masks.emplace_back(knn::all_indices(70));
    std::erase_if(mask, [&](std::size_t /*row*/) { return random() % 20 >= density; });
  }
  knn::population members = population_of(70, masks);
  for (const knn::rule& how : {knn::rule{1}, knn::rule{4}, knn::rule{3, 0, 0.8F}}) {
    for (const int length : {4, 0}) {
      knn::instance_scorer(all, how, {}, length)(members, 0);
      const std::vector<float> found = members.accuracies.to_vector();
      for (std::size_t k = 0; k < masks.size(); ++k)
        EXPECT_NEAR(found[k], std::ssize(masks[k]) > how.k ? accuracy_by(data, how, masks[k]) : 0, 1e-5)
            << how.k << ' ' << k;
    }
  }
}

TEST(feature_scores, are_those_of_brute_force_and_are_found_once) {
  tabular::dataset data = made_up_table(60, 35, 4);
  data.columns.features[2].is_nominal = true;
  const knn::points all = unscaled(data);
  const std::vector<knn::indices> masks{{}, {0, 1}, {2}, {0, 1}, {1, 2, 34}};
  knn::population members = population_of(35, masks);
  for (const knn::rule& how : {knn::rule{3, 2}, knn::rule{13}}) {
    knn::feature_scorer scorer(all, how);
    scorer(members, 0);
    scorer(members, 1);
    EXPECT_EQ(scorer.evaluations(), 3);
    const std::vector<float> found = members.accuracies.to_vector();
    for (std::size_t k = 0; k < masks.size(); ++k)
      EXPECT_NEAR(found[k], k == 0 ? 0 : accuracy_by(data, how, knn::all_indices(60), masks[k]), 1e-6) << k;
  }
}

/// As the paper gives it, with every neighbour found anew.
knn::indices plain_drop3(const tabular::dataset& data, const knn::rule& how) {
  const auto k = static_cast<std::size_t>(how.k);
  const knn::indices all = knn::all_indices(data.rows());
  knn::indices kept = all;
  std::erase_if(kept, [&](std::size_t row) { return loss_by(data, row, nearest_to(data, row, all, k), how) > 0; });
  std::vector<std::pair<float, std::size_t>> order;
  for (const std::size_t row : kept) {
    knn::indices enemies = kept;
    std::erase_if(enemies, [&](std::size_t other) { return data.labels[other] == data.labels[row]; });
    order.emplace_back(squared_distance(data, row, nearest_to(data, row, enemies, 1)[0], {0, 1}), row);
  }
  std::ranges::sort(order, std::greater());
  for (const auto& entry : order) {
    knn::indices without = kept;
    std::erase(without, entry.second);
    float harm = 0;
    for (const std::size_t row : all)
      harm += loss_by(data, row, nearest_to(data, row, without, k), how) -
              loss_by(data, row, nearest_to(data, row, kept, k), how);
    if (harm <= 0 && without.size() > k + 1) kept = without;
  }
  return kept;
}

TEST(drop3, keeps_what_the_plain_method_keeps) {
  const tabular::dataset data = made_up_table(150, 2, 40);
  for (const int k : {1, 3}) {
    const knn::indices expected = plain_drop3(data, {k});
    EXPECT_LT(expected.size(), 50);
    for (const int length : {0, 32}) EXPECT_EQ(knn::drop3(unscaled(data), data.labels, {k}, {}, length), expected);
  }
}

/// A search whose masks are all remembered. Each gene below 8 adds to the accuracy.
struct watched_search {
  knn::search_result run(const knn::search_settings& settings, const knn::indices& parent = {}) {
    const auto score = [&](knn::population& members, std::int64_t first) {
      generations.push_back(members.masks(0, members.count));
      for (std::int64_t k = first; k < members.count; ++k)
        members.accuracies.write_span()[static_cast<std::size_t>(k)] =
            accuracy_of(generations.back()[static_cast<std::size_t>(k)]);
    };
    return knn::evolve({100, 1, score, parent}, settings, 1);
  }
  static float accuracy_of(const knn::indices& mask) {
    return static_cast<float>(std::ranges::count_if(mask, [](std::size_t gene) { return gene < 8; })) / 8;
  }

  std::vector<std::vector<knn::indices>> generations;
};

constexpr knn::search_settings still{40, 1, 0, 0.7, knn::parent_choice::roulette, 0, 0, 0.1, 0.3};

TEST(genetic_search, the_elite_are_the_fittest_by_the_formula) {
  watched_search search;
  search.run(still);
  std::vector<knn::indices> first = search.generations[0];
  double accuracies = 0;
  double sizes = 0;
  for (const knn::indices& mask : first) {
    accuracies += watched_search::accuracy_of(mask);
    sizes += static_cast<double>(mask.size());
  }
  EXPECT_NEAR(sizes / 4000, 0.3, 0.03);
  const auto fitness = [&](const knn::indices& mask) {
    return std::pow(0.7 * watched_search::accuracy_of(mask) / (accuracies / 40) +
                        0.3 * (sizes / 40) / static_cast<double>(mask.size()),
                    2);
  };
  std::ranges::sort(first, std::greater(), fitness);
  for (std::size_t k = 0; k < 4; ++k) EXPECT_EQ(fitness(search.generations[1][k]), fitness(first[k]));
  double gain = 0;
  for (std::size_t k = 0; k < 40; ++k) {
    EXPECT_THAT(first, ::testing::Contains(search.generations[1][k]));
    gain += fitness(search.generations[1][k]) - fitness(first[k]);
  }
  EXPECT_GT(gain, 0);
}

TEST(genetic_search, mutation_has_its_rate_and_crossover_mixes) {
  knn::search_settings settings = still;
  settings.elitism = settings.density = 0;
  for (const double rate : {0.02, 0.5, 1.0}) {
    watched_search search;
    settings.mutation = rate;
    search.run(settings);
    double flipped = 0;
    for (const knn::indices& mask : search.generations[1]) flipped += static_cast<double>(mask.size());
    EXPECT_NEAR(flipped, 4000 * rate, 4 * std::sqrt(4000 * rate * (1 - rate)));
  }
  settings = still;
  settings.crossover = 1;
  watched_search search;
  search.run(settings);
  const std::set known(search.generations[0].begin(), search.generations[0].end());
  EXPECT_GT(
      std::ranges::count_if(search.generations[1], [&](const knn::indices& mask) { return !known.contains(mask); }),
      25);
}

TEST(genetic_search, it_finds_the_best_mask_from_a_parent_and_then_stops) {
  watched_search search;
  const knn::indices parent{0, 1, 2, 3, 50, 60, 70, 99};
  const knn::search_result found = search.run(knn::default_settings(knn::target::instances, false).search, parent);
  EXPECT_EQ(search.generations[0][0], parent);
  EXPECT_NE(search.generations[0][1], parent);
  EXPECT_EQ(found.mask, knn::all_indices(8));
  EXPECT_EQ(found.history.back(), (knn::champion{1, 8}));
  EXPECT_LT(found.history.size(), 400);
}

TEST(selections, are_validated_on_rows_that_the_search_never_saw) {
  tabular::dataset noise = made_up_table(200, 12, 100);
  std::mt19937 random(5);
  for (float& label : noise.labels) label = static_cast<float>(random() % 2);
  knn::selection_settings settings = knn::default_settings(knn::target::instances, false);
  settings.study.on.folds = 3;
  const knn::selection found = knn::select(noise, settings);
  EXPECT_GT(found.history.back().accuracy, 0.7);
  EXPECT_LT(found.reduced.accuracy, 0.62);
  EXPECT_EQ(found.baseline.correct, knn::evaluate(noise, settings.study).result.correct);
}

TEST(selections, find_masks_that_are_large_enough_for_k) {
  knn::selection_settings settings = knn::default_settings(knn::target::instances, false);
  settings.study = {.k = 25, .on = {.folds = 2}};
  settings.search.generations = 20;
  EXPECT_LT(knn::select(made_up_table(150, 2, 100), settings).validated_fraction, 0.7);
}

TEST(selections, one_seed_gives_one_result_on_any_devices) {
  const tabular::dataset data = made_up_table(120, 6, 1000);
  const auto run = [&](knn::target of, const char* devices, std::uint64_t seed) {
    const scoped_variable chosen("YOKE_DEVICES", devices);
    knn::selection_settings settings = knn::default_settings(of, false);
    settings.by = knn::method::drop3_then_ga;
    settings.search.generations = 8;
    settings.study = {.seed = seed, .on = {.test = &data}};
    const knn::selection found = knn::select(data, settings);
    return std::tuple(found.kept, found.history, found.reduced.accuracy);
  };
  const scoped_variable copies("YOKE_FORCE_COPIES", "1");
  for (const knn::target of : {knn::target::instances, knn::target::features}) {
    for (const char* devices : {"opencl:0", "all"}) EXPECT_EQ(run(of, devices, 7), run(of, "host", 7)) << devices;
  }
  EXPECT_NE(run(knn::target::instances, "host", 7), run(knn::target::instances, "host", 8));
}

}  // namespace
}  // namespace yoke::testing

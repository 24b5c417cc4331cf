#pragma once

// A genetic search for a mask that is small and accurate. The population stays on the devices.

#include <optional>

#include "knn/neighbours.hpp"

namespace knn {

inline constexpr int largest_population = 4096;

enum class parent_choice : std::uint8_t {
  roulette,    ///< In proportion to fitness.
  tournament,  ///< The fitter of two.
};

struct search_settings {
  int population;
  int generations;
  /// It ends early when the fittest mask has had no new accuracy or size for this many generations. 0 is never.
  int patience;
  /// Fitness is (alpha · accuracy / mean accuracy + (1 - alpha) · mean size / size)², with the population's means.
  double alpha;
  parent_choice selection;
  /// The chance that a child has two parents, and takes each gene from either.
  double crossover;
  /// The chance that each gene flips. If it is not set, a child loses about one gene and gains about one, and more
  /// in proportion beyond 100.
  std::optional<double> mutation;
  /// The part of the population that lives on unchanged, rounded up.
  double elitism;
  /// The chance that a gene is set in a random first population.
  double density;

  /// Throws std::invalid_argument for a setting outside its range.
  void check() const;
};

/// Masks side by side, 32 genes to a word.
struct population {
  population(std::int64_t gene_count, std::int64_t member_count)
      : genes(gene_count), count(member_count), bits(words() * count), sizes(count), accuracies(count) {}

  [[nodiscard]] std::int64_t words() const { return (genes + 31) / 32; }
  /// Inside a kernel.
  [[nodiscard]] yoke::u32 word(const yoke::i64& number, const yoke::i64& member) const {
    return bits[number * count + member];
  }
  [[nodiscard]] yoke::boolean has(const yoke::i64& member, const yoke::i32& gene) const {
    return (word(gene >> 5, member) >> (gene & 31) & 1U) != 0U;
  }

  /// The genes that are set, for each member from `first` up to `last`.
  [[nodiscard]] std::vector<indices> masks(std::int64_t first, std::int64_t last) const;

  std::int64_t genes;
  std::int64_t count;
  yoke::buffer<std::uint32_t> bits;
  yoke::buffer<int> sizes;
  yoke::buffer<float> accuracies;
};

struct problem {
  std::int64_t genes;
  /// A smaller mask has no fitness. It is at least 1.
  int least_size;
  /// Sets the accuracies of the members from `first` on, whose sizes are known.
  std::function<void(population&, std::int64_t first)> score;
  /// If it is not empty, the first population is this mask and its mutants.
  indices parent{};
};

/// The fittest mask of one generation.
struct champion {
  float accuracy;
  int size;

  bool operator==(const champion&) const = default;
};

struct search_result {
  /// The last generation's fittest mask, or all genes if it has none that is large enough.
  indices mask;
  std::vector<champion> history;  ///< From the first population on.
};

/// The result depends on the seed alone.
search_result evolve(const problem& task, const search_settings& settings, std::uint64_t seed,
                     const progress& done = {});

}  // namespace knn

#include "knn/study.hpp"

namespace knn {

selection_settings default_settings(target of, bool regression) {
  const bool of_rows = of == target::instances;
  return {of,
          {.k = regression ? 3 : 1},
          {.population = 64,
           .generations = of_rows ? 1000 : 50,
           .patience = of_rows ? 200 : 10,
           .alpha = of_rows ? 0.96 : 0.99,
           .selection = parent_choice::tournament,
           .crossover = 0.9,
           .mutation = {},
           .elitism = 0.5,
           .density = of_rows ? 0.1 : 0.5}};
}

selection_settings classic_settings(target of, bool regression) {
  constexpr parent_choice roulette = parent_choice::roulette;
  if (of == target::features) return {of, {3, regression ? 0 : 2}, {20, 200, 0, 1, roulette, 0.5, 0.02, 0.2, 0.5}};
  if (regression) return {of, {3, 0}, {100, 10, 0, 0.7, roulette, 0.9, 0.05, 0.1, 0.5}};
  return {of, {5, 3}, {100, 30, 0, 0.7, roulette, 0.9, 0.001, 0.001, 0.5}};
}

}  // namespace knn

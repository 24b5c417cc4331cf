#pragma once

// Whole programs, each written plainly for Yoke and tuned by hand in C++ on oneTBB. Each function checks that the two
// agree, and prints a row of times.

#include <algorithm>
#include <cmath>
#include <span>
#include <yoke/yoke.hpp>

#include "duel.hpp"
#include "in_parallel.hpp"

namespace bench {

void time_fluid(int rounds);
void time_gradients(int rounds);
void time_light_paths(int rounds);
void time_molecules(int rounds);
void time_search(int rounds);
void time_shortest_paths(int rounds);

/// The part of the numbers that differ by more than `error`. The peers fuse products with sums, and so round otherwise.
template <class T>
double part_unlike(const std::vector<T>& own, const std::vector<T>& peer, double error) {
  if (own.size() != peer.size()) return 1;
  double unlike = 0;
  for (std::size_t k = 0; k < own.size(); ++k) unlike += std::abs(own[k] - peer[k]) <= error ? 0 : 1;
  return unlike / static_cast<double>(own.size());
}

}  // namespace bench

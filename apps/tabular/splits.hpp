#pragma once

// Dividing rows at random, so that each part has its share of each stratum.

#include "tabular/dataset.hpp"

namespace tabular {

/// For each row, its class. In regression, the fifth of `rows`' labels that it lies in.
std::vector<float> strata_of(const dataset& data, const indices& rows);

/// Their sizes differ by one at most.
std::vector<indices> stratified_folds(const dataset& data, std::size_t folds, std::uint64_t seed);

/// `count` of the rows.
indices stratified_sample(const dataset& data, const indices& rows, std::size_t count, std::uint64_t seed);

/// The data's rows that are not among those.
indices all_but(const dataset& data, const indices& rows);

}  // namespace tabular

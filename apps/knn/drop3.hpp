#pragma once

#include "knn/rule.hpp"

namespace knn {

/// The rows that DROP3 keeps (Wilson and Martinez, 2000), of which there are more than k. It first drops those that
/// their neighbours get wrong. It then goes from the row furthest from its nearest enemy to the nearest, and drops each
/// if the rows that have it as a neighbour, dropped or not, do no worse without it.
///
/// An enemy is a row of another stratum. In regression, wrong is an error of over twice the root mean square.
/// `list_length` is how many neighbours are sorted at a time, and does not change the result.
indices drop3(const points& rows, std::span<const float> strata, const rule& how, const progress& done = {},
              std::int64_t list_length = 32);

}  // namespace knn

#pragma once

// |q - x|² = |q|² + |x|² - 2 q·x takes half the operations of the differences, but rounds worse. So it only finds
// candidates, a few more than are wanted. Their distances are then measured, and a bound on the rounding shows that no
// other row can be as near. The queries for which it does not are searched for again by differences.

#include "knn/neighbours.hpp"

namespace knn {

bool products_pay(const points& known, const points& queries, std::int64_t length);

/// Gives the same lists as the search by differences. All columns are numeric.
void nearest_by_products(const points& known, const points& queries, skip rule, neighbour_lists& into,
                         const progress& done);

}  // namespace knn

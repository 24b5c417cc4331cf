#pragma once

// Equal distances, settled so that the order of the rows does not matter.

#include <string>

#include "knn/rule.hpp"

namespace knn {

/// Judges queries by their k nearest rows. All rows that tie for the last places share those places' votes equally. A
/// tied vote goes to the class with the nearest neighbour, and then to the first in the alphabet.
class fair_vote {
 public:
  /// There are no `classes` in regression.
  fair_vote(const rule& how, std::span<const std::string> classes);

  /// Each query's loss, as a rule's.
  [[nodiscard]] std::vector<float> losses(const points& known, const points& queries, skip passed_over,
                                          const progress& done = {}) const;
  /// By those columns alone.
  [[nodiscard]] std::vector<float> losses(const points& known, const points& queries, const indices& columns) const;

 private:
  [[nodiscard]] std::vector<float> settle(const points& known, const points& queries, const column_sets& columns,
                                          skip passed_over, const neighbour_lists& lists) const;

  rule rule_;
  indices ranks_;  ///< Each class's place in the alphabet.
};

/// An order of a table's rows that looks random, and depends only on what they hold. The searches give equal distances
/// to the earlier row, since a mask would cost far more to score fairly; in this order that favours no class.
class neutral_order {
 public:
  explicit neutral_order(const tabular::dataset& data);

  [[nodiscard]] indices sorted(indices rows) const;

 private:
  std::vector<std::uint64_t> keys_;
};

}  // namespace knn

#pragma once

#include "knn/genetic.hpp"
#include "knn/rule.hpp"

namespace knn {

/// Scores masks of rows: each row is predicted by its k nearest kept rows other than itself.
///
/// Each row's nearest neighbours are sorted once, and a mask walks them to the first k that it keeps. If the list ends
/// sooner, the row is compared with all that the mask keeps, so the result does not depend on the lists' length.
class instance_scorer {
 public:
  /// There must be more than k rows. With a `list_length` of 0 it chooses one.
  instance_scorer(const points& rows, const rule& how, const progress& done = {}, std::int64_t list_length = 0);

  /// A mask of k rows or fewer has an accuracy of 0.
  void operator()(population& masks, std::int64_t first);

 private:
  /// Inside a kernel: the k nearest rows that the mask keeps.
  [[nodiscard]] std::vector<yoke::i32> walk_list(const population& masks, const yoke::i64& member,
                                                 const yoke::i64& row) const;
  void search_mask(const population& masks, const yoke::i64& member, const yoke::i64& row,
                   std::vector<yoke::i32>& nearest) const;

  const points& rows_;
  rule rule_;
  column_sets columns_;
  neighbour_lists lists_;
  yoke::buffer<float> losses_;  ///< Of each tile of rows, for each member.
};

}  // namespace knn

#pragma once

#include "calc/tracer.hpp"

namespace calc {

/// Reads the criteria of calls, and makes the indexes that they share.
class indexer {
 public:
  /// Runs a kernel, whose items take about that many terms each.
  using launcher = std::function<void(const std::string& title, row_span items, double work,
                                      const std::function<void(const i64&)>& body)>;

  /// `is_computed` runs parallel to the book's groups.
  indexer(const book& within, text_tables& texts, const std::vector<bool>& is_computed, launcher launch)
      : book_(within), texts_(texts), is_computed_(is_computed), launch_(std::move(launch)) {}

  /// For one set of operands of a call in that group's formula. It gets an index if its cells are known, and if it and
  /// the earlier calls like it would take longer to walk them. Throws std::runtime_error for a bad pattern.
  void prepare(const expression& call, const operand_set& operands, const group& subject, preparations& into);
  /// Only the table of one criterion of the call.
  void prepare_criterion(const expression& call, const expression& given, const group& subject, preparations& into);

  /// Whether all the cells are known that it refers to in those rows.
  [[nodiscard]] bool is_settled(const expression& node, row_span rows) const;

 private:
  class builder;

  struct shared_index {
    std::shared_ptr<const range_index> index;
    std::int64_t searches = 0;  ///< That it did not serve.
    bool was_wanted = false;
  };

  const book& book_;
  text_tables& texts_;
  const std::vector<bool>& is_computed_;
  launcher launch_;
  std::map<std::vector<std::int64_t>, shared_index> known_;
  std::int64_t bytes_ = 0;
};

}  // namespace calc

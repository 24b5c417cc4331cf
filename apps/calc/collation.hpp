#pragma once

#include <unicode/coll.h>

#include <memory>
#include <span>

#include "calc/texts.hpp"

namespace calc {

/// Some texts in the order of an English dictionary. Each has a *rank*: an even number, so that there is room for the
/// texts between. That of "" is 0.
class collation {
 public:
  collation(const text_pool& pool, std::span<const cell> texts, bool minds_case);

  /// By the texts' numbers.
  [[nodiscard]] const std::vector<std::int32_t>& ranks() const { return ranks_; }
  /// Of any text. It is odd if none of the sorted ones equals it.
  [[nodiscard]] std::int64_t rank_of(std::string_view text) const;
  /// One of those that have it.
  [[nodiscard]] std::string_view text_of(std::int64_t rank) const;

 private:
  const text_pool* pool_;
  std::unique_ptr<icu::Collator> collator_;
  std::vector<cell> sorted_;  ///< One text for each rank from 2 on.
  std::vector<std::int32_t> ranks_;
};

}  // namespace calc

#pragma once

#include <span>

#include "calc/texts.hpp"

namespace calc {

/// Sorts some texts into classes that are equal but for letter case, far sooner than a `collation` orders them. Each
/// class has a rank as there, but in no order.
class text_classes {
 public:
  text_classes(const text_pool& pool, std::span<const cell> texts);

  /// By the texts' numbers.
  [[nodiscard]] const std::vector<std::int32_t>& ranks() const { return ranks_; }
  /// Of any text. It is 1 if it is in no class.
  [[nodiscard]] std::int64_t rank_of(std::string_view text) const;

 private:
  struct slot {
    std::uint32_t hash = 0;
    std::int32_t text = -1;
  };

  /// That of the text's class, or the free one where it would go.
  [[nodiscard]] std::size_t slot_of(std::string_view text, std::uint32_t hash) const;

  const text_pool* pool_;
  std::vector<slot> slots_;
  std::vector<std::int32_t> ranks_;
};

}  // namespace calc

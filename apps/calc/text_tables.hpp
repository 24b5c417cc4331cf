#pragma once

#include <unicode/coll.h>

#include "calc/book.hpp"
#include "calc/expression.hpp"
#include "calc/value.hpp"

namespace calc {

/// What kernels know of texts, which they see only as numbers. Each table is made when it is first needed.
class text_tables {
 public:
  /// `formulas` runs parallel to the book's groups, and has those that will be computed.
  text_tables(const book& within, std::span<const std::optional<expression>> formulas)
      : book_(within), formulas_(formulas) {}

  /// Inside a kernel: a text becomes the number that it spells or else #VALUE!, an empty cell 0, and TRUE 1.
  value as_number(const value& given);
  /// Inside a kernel: a number that orders texts as a dictionary does. It is 0 for "", and for anything but a text.
  i64 rank(const value& content, bool minds_case);
  /// The same for any text, in any letter case.
  std::int64_t rank_of(std::string_view text);

  /// The texts that the formulas can meet, rising.
  std::span<const cell> in_use();
  /// Those that can be the result of `source` in those rows, and perhaps more; rising.
  std::vector<cell> reaching(const expression& source, row_span rows);

 private:
  struct ordering {
    std::unique_ptr<icu::Collator> collator;
    std::vector<cell> sorted;
    std::vector<std::int32_t> ranks;  ///< Even, so that there is room for the texts between.
  };

  const ordering& ordered(bool minds_case);

  const book& book_;
  std::span<const std::optional<expression>> formulas_;
  std::optional<std::vector<cell>> in_use_;
  std::vector<cell> numbers_;
  std::array<ordering, 2> orderings_;
};

}  // namespace calc

#pragma once

#include "calc/book.hpp"
#include "calc/collation.hpp"
#include "calc/expression.hpp"
#include "calc/text_classes.hpp"
#include "calc/value.hpp"

namespace calc {

/// What keys tell of texts. Each kind takes longer to work out than the one before.
enum class text_keys : std::uint8_t {
  emptiness,  ///< All but "" have the same.
  equality,
  order,
};

/// What kernels know of texts, which they see only as numbers. Each table is made when it is first needed.
class text_tables {
 public:
  /// `formulas` and `is_computed` run parallel to the book's groups. The former has those that will be computed.
  text_tables(const book& within, std::span<const std::optional<expression>> formulas,
              const std::vector<bool>& is_computed)
      : book_(within), formulas_(formulas), is_computed_(is_computed) {}

  using reader = std::optional<double> (*)(std::string_view text, const book& within);

  /// Inside a kernel: what `by` makes of a text. #VALUE! where that is nothing, and for anything but a text.
  value read(const value& content, reader by);
  /// Inside a kernel: a text becomes the number that it spells or else #VALUE!, an empty cell 0, and TRUE 1.
  /// The texts "TRUE" and "FALSE" spell numbers only if it `reads_truths`.
  value as_number(const value& given, bool reads_truths = true);
  /// Inside a kernel: a number that orders texts as a dictionary does. It is 0 for "", and for anything but a text.
  i64 rank(const value& content, bool minds_case);
  /// Inside a kernel: the key of a cell that a criterion or a lookup compares.
  i64 key(const value& content, text_keys kind);
  /// Both are of the texts that those compare, in any letter case.
  const text_classes& classes();
  const collation& dictionary();

  /// The texts that the formulas can meet, rising.
  std::span<const cell> in_use();
  /// Those that can be the result of `source` in those rows, and perhaps more; rising.
  std::vector<cell> reaching(const expression& source, row_span rows);

 private:
  const collation& ordered(bool minds_case);
  std::vector<cell> searched();

  const book& book_;
  std::span<const std::optional<expression>> formulas_;
  const std::vector<bool>& is_computed_;
  std::optional<std::vector<cell>> in_use_;
  std::map<reader, std::vector<cell>> readings_;
  std::vector<std::int8_t> coarse_ranks_;
  std::array<std::unique_ptr<collation>, 2> orderings_;
  std::unique_ptr<text_classes> classes_;
  std::unique_ptr<collation> dictionary_;
};

}  // namespace calc

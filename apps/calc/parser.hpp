#pragma once

#include "calc/book.hpp"
#include "calc/expression.hpp"

namespace calc {

inline constexpr std::size_t longest_formula = 65'536;
inline constexpr int deepest_nesting = 256;
/// Values, references, operators and calls.
inline constexpr int most_terms = 4096;
/// Of operators and calls, each of which takes the result of the last.
inline constexpr int longest_chain = 1024;

/// Why a group cannot be computed.
struct formula_error : std::runtime_error {
  /// The message names the cell and the cause, with a caret under that byte of the formula.
  formula_error(const book& within, const group& subject, std::string its_cause, std::size_t at = 0);
  formula_error(const std::string& message, std::string its_cause)
      : std::runtime_error(message), cause(std::move(its_cause)) {}

  std::string cause;
};

/// Adds the formula's texts to the book. Throws a `formula_error`.
expression parse(book& within, const group& subject);

}  // namespace calc

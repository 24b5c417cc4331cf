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

/// Adds the formula's texts to the book. Throws a std::runtime_error that names the cell and the cause, with a caret
/// under the spot.
expression parse(book& within, const group& subject);

}  // namespace calc

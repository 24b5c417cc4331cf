#pragma once

// Gives a call the form in which its function reads it:
//
// - A function of criteria has pairs of a range and a criterion, and then perhaps the range whose cells it takes.
// - A lookup has the sought value, the row or column of keys, the results if it gives any, and then the rest.
// - `&` has a relation and any value, or else a text, a cell and a text.
// - Where IF or CHOOSE would hand it a range, it is called for each choice instead.

#include "calc/references.hpp"

namespace calc {

inline constexpr std::string_view about_joining =
    R"(joining texts with & is supported only in a criterion or a sought value, such as ">"&A1 or "*"&A1&"*")";

/// What is wrong with a call's arguments.
struct misfit {
  std::string cause;
};

/// Of a call in that group's formula, whose arguments are fitted already. Throws a `misfit`.
expression fitted(expression call, book& within, const group& subject);

/// Its values, references, operators and calls.
int terms_in(const expression& formula);

}  // namespace calc

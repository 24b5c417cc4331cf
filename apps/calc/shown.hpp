#pragma once

// What formulas have to do with formats.

#include "calc/order.hpp"

namespace calc {

/// A group's formula, rounded as its cells show if the book asks for that. Throws a `formula_error` for a format that
/// cannot be followed.
expression rounded_as_shown(const book& within, const group& subject, expression formula);

/// Gives a format to each group whose result is plainly a date or a time, or is another cell's content.
void infer_formats(book& within, const plan& whole);

}  // namespace calc

#pragma once

// DSUM and its like. Each becomes the function of lists that has its name without the D, over an array that holds the
// field in the records that meet the criteria.

#include "calc/fitting.hpp"
#include "calc/functions.hpp"

namespace calc {

bool is_of_database(const function& callee);

/// Throws a `misfit` unless the headers of both ranges and the field are known before anything is computed.
expression as_function_of_list(const expression& call, const book& within, const group& subject);

/// The name of the call in that array which tests a cell by a criterion.
inline constexpr std::string_view record_test = "{meets}";

}  // namespace calc

#pragma once

#include <optional>

#include "ir/outline.hpp"

namespace yoke::ir {

/// A loop with no jump, whose counter rises by a constant after each pass, for as long as it is below a fixed bound.
/// Nothing before its test has an effect.
struct rising_loop {
  id counter = none;  ///< The variable.
  id bound = none;    ///< A formula, as builder::copy_formula takes it, of results before the loop.
  std::int64_t step = 1;
};

std::optional<rising_loop> as_rising_loop(const function& kernel, const outline& shape, id loop);

/// Where each pass of such a loop updates one element, as `c[i] += a[k]` does, keeps that in a variable meanwhile.
function keep_in_variables(const function& kernel);

}  // namespace yoke::ir

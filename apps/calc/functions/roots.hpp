#pragma once

#include <functional>

#include "calc/value.hpp"

namespace calc {

/// An x between `low` and `high` at which the smooth function `f` is 0, or NaN if none is found. Of several, it is
/// usually the one nearest the guess. `f` is traced once, inside a loop.
f64 root_of(const std::function<f64(const f64&)>& f, const f64& guess, const f64& low, const f64& high);

/// A rate of interest above -1 at which `f` is 0, or NaN. If the guess leads to none, others are tried.
f64 rate_that_balances(const std::function<f64(const f64&)>& f, const f64& guess);

}  // namespace calc

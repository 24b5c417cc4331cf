#pragma once

#include <vector>
#include <yoke/characteristics.hpp>

#include "ir/function.hpp"
#include "ir/outline.hpp"

namespace yoke::ir {

/// How many times one item runs each instruction, if it takes both sides of every branch.
struct frequencies {
  std::vector<double> of;
  /// Some loop's length is not a constant, and was guessed.
  bool guessed = false;
};

frequencies estimate_frequencies(const function& kernel, const outline& shape);

characteristics characterise(const function& kernel);

}  // namespace yoke::ir

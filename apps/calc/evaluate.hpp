#pragma once

#include <functional>

#include "calc/book.hpp"

namespace calc {

struct evaluation {
  /// Only this sheet's formulas, and those that they depend on.
  std::optional<std::size_t> sheet{};
  /// If it is set, it gets the OpenCL C of each kernel, and what that computes.
  std::function<void(const std::string& title, const std::string& source)> show_kernel{};
};

/// Computes the book's formulas into their cells. Throws a std::runtime_error that names the cell of a formula which
/// is malformed, not supported, or a part of a cycle.
void evaluate(book& subject, const evaluation& settings = {});

}  // namespace calc

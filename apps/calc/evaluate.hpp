#pragma once

#include <functional>

#include "calc/refusals.hpp"

namespace calc {

struct evaluation {
  /// Only this sheet's formulas, and those that they depend on.
  std::optional<std::size_t> sheet{};
  /// If it is set, it gets the OpenCL C of each kernel, and what that computes.
  std::function<void(const std::string& title, const std::string& source)> show_kernel{};
  /// Whether to compute the rest if some formulas cannot be computed.
  bool skips_refused = false;
};

/// Computes the book's formulas into their cells. Throws a std::runtime_error that lists the formulas which are
/// malformed, not supported, or parts of cycles. If they are to be skipped, it returns them instead, and their cells
/// and all that depend on those are empty.
refusals evaluate(book& subject, const evaluation& settings = {});

}  // namespace calc

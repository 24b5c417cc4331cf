#pragma once

#include <chrono>

#include "variant.hpp"

namespace yoke::runtime {

/// Runs a launch whose range is not empty: on its devices, all at once, or in the interpreter under YOKE_CHECK. Fills
/// in the report.
void dispatch(variant& code, launch& call);

/// Calls `work` and returns the seconds that it took.
template <class Work>
double timed(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace yoke::runtime

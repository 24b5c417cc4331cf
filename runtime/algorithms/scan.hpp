#pragma once

// A scan has one fixed order of operations. A tile is 128 runs of 16 elements, and a result is
//
//   (the tiles before it) + ((the runs before it in its tile) + (its run up to it))
//
// with each of the three folded from the left. So an exclusive scan is the inclusive one shifted, bit for bit.

#include "algorithms/steps.hpp"

namespace yoke::runtime {

inline constexpr std::int64_t run_length = 16;
inline constexpr std::int64_t runs_in_tile = 128;
inline constexpr std::int64_t scan_tile = run_length * runs_in_tile;

/// With kernels, on the call's devices. The arrays are not empty.
void scan_in_teams(const steps& call, const detail::scan_call& scan);

/// For a built-in operator. It reads the input from memory once, where kernels must do so twice.
void scan_on_host(const detail::scan_call& scan);

}  // namespace yoke::runtime

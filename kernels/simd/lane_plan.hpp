#pragma once

#include <map>
#include <optional>

#include "ir/function.hpp"

namespace yoke::simd {

/// How a kernel's items map onto vectors.
struct lane_plan {
  /// Columns in flight together: several registers' worth, to hide latency. 1 means scalar code.
  unsigned lanes = 1;
  /// The lanes of one register, and of the code that finishes a row.
  unsigned tail_lanes = 1;
  /// The last few items of a row run one by one, and not in a masked vector.
  bool scalar_tail = false;
  /// The width of a mask's lanes, which is that of most values that it selects.
  unsigned mask_bits = 32;
  /// Rows in flight together in `jammed`, and its lanes.
  unsigned rows = 1;
  unsigned jammed_lanes = 1;
  std::optional<ir::function> jammed{};
  /// Takes the kernel's place, if some of its loads are staged, its loops split, or its members spread over lanes.
  std::optional<ir::function> rewritten{};
  /// For scalar code: the lanes with which LLVM is to vectorise some loops. Such a request also lets it reorder
  /// floating-point sums, even those kept in memory, so these loops have no floating point.
  std::map<ir::id, unsigned> loop_lanes{};
};

/// Chooses for a legalized kernel, on a CPU with vector registers of `vector_bits`.
lane_plan plan_lanes(const ir::function& kernel, unsigned vector_bits);

/// Makes the plan's lanes the workers of a kernel's teams.
void spread_over_lanes(lane_plan& plan, const ir::function& kernel);

/// The widest stride, in elements, at which a load still reads whole vectors and picks its lanes from them.
inline constexpr std::int64_t widest_shuffled_stride = 8;

}  // namespace yoke::simd

#pragma once

#include <array>
#include <map>
#include <span>

#include "ir/function.hpp"
#include "simd/long_code.hpp"
#include "simd/vector_builder.hpp"

namespace yoke::simd {

/// What the code for a vector of items reads from the function around it.
struct item_inputs {
  std::array<Value*, ir::dimensions + 1> index{};  ///< Of lane 0, and then the start of its steady run.
  std::span<Value* const> values;                  ///< The launch's values, as i64, where the kernel uses them.
  std::span<Value* const> bases;                   ///< As for lane_memory.
  const std::map<ir::id, unsigned>& loop_lanes;    ///< As in lane_plan.
  llvm::BasicBlock* give_up;                       ///< Where the code goes if a `require` fails.
  Value* mask = nullptr;
  bool streams = false;  ///< As in lane_plan.
};

/// Emits a legalized kernel for `builder.lanes()` consecutive columns, or workers of a team, one in each lane.
void emit_item_vector(vector_builder& builder, const ir::function& kernel, const item_inputs& inputs, long_code& pieces,
                      std::size_t heaviest_block);

/// Emits a formula, with a builder of one lane, and returns its value.
Value* emit_formula(vector_builder& builder, const ir::function& formula, const item_inputs& inputs);

}  // namespace yoke::simd

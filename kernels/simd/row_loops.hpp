#pragma once

#include <span>

#include "simd/lane_plan.hpp"
#include "simd/vector_builder.hpp"

namespace yoke::simd {

/// Steps an index from `from` while it is before `to`.
void emit_count(llvm::IRBuilder<>& builder, Value* from, Value* to, unsigned step,
                llvm::function_ref<void(Value*)> body);

/// What the loops along one row are made of. Each function emits its code at the builder's place.
struct row_parts {
  Value* first;
  Value* last;
  std::span<Value* const> bases;
  llvm::function_ref<Value*(Value* column, const ir::function& formula)> value_at;
  /// A whole vector of the plan's lanes, in the steady run that began at `start`.
  llvm::function_ref<void(Value* column, Value* start)> main_vector;
  /// A vector of any items. With `left`, only that many lanes are on.
  llvm::function_ref<void(Value* column, unsigned lanes, Value* left)> edge_vector;
};

/// Covers a row that is not empty, in order: with the main loop where it can, and with single registers or items at the
/// *edges*, which are the row's ends and the places between steady runs. The items of a repeatable kernel may run
/// twice.
void emit_row(llvm::IRBuilder<>& builder, const ir::function& kernel, const lane_plan& plan, const row_parts& parts);

}  // namespace yoke::simd

#pragma once

#include "llvm_code/code_builder.hpp"

namespace yoke::simd {

using llvm::Value;

/// The builder, with vectors of one length and their masks.
///
/// A mask is a vector of integers that are 0 or -1, and null when every lane is on. LLVM's own vectors of i1 would be
/// packed and unpacked at each block's edge on CPUs without mask registers.
class vector_builder : public llvm_code::code_builder {
 public:
  vector_builder(llvm::BasicBlock* block, unsigned lanes, unsigned register_lanes, unsigned mask_bits);

  [[nodiscard]] unsigned lanes() const { return lanes_; }
  /// Whether the CPU can be expected to have masked moves for the type. LLVM expands the others into a branch a lane.
  [[nodiscard]] bool has_masked_moves(ir::scalar type) const {
    return ir::size_of(type) >= 4 || register_lanes_ * mask_bits_ == 512;
  }
  /// For a boolean, the type of masks.
  llvm::VectorType* vector_type(ir::scalar type);

  Value* splat(Value* scalar);
  /// first, first + stride, first + 2 stride, ...
  Value* ramp(Value* first, std::int64_t stride);

  Value* to_mask(Value* bits);
  Value* to_bits(Value* mask);
  /// A mask that is not null.
  Value* solid(Value* mask);
  Value* both(Value* mask, Value* other);
  Value* blend(Value* mask, Value* on, Value* off);
  Value* any(Value* mask);
  Value* all(Value* mask);
  /// An integer with one bit for each lane.
  Value* bit_set(Value* mask);

  /// The current block ends in a loop's jump back. Asks LLVM to vectorise that loop with `lanes`.
  void ask_to_vectorise(unsigned lanes);
  /// Runs `body(lane)` for each lane that is on, in order.
  void for_each_lane(Value* mask, llvm::function_ref<void(Value*)> body);

 private:
  Value* fold_registers(Value* mask, llvm::Instruction::BinaryOps by);

  unsigned lanes_;
  unsigned register_lanes_;
  unsigned mask_bits_;
};

}  // namespace yoke::simd

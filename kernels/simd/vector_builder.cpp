#include "simd/vector_builder.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace yoke::simd {

vector_builder::vector_builder(llvm::BasicBlock* block, unsigned lanes, unsigned register_lanes, unsigned mask_bits)
    : code_builder(block), lanes_(lanes), register_lanes_(register_lanes), mask_bits_(mask_bits) {}

llvm::VectorType* vector_builder::vector_type(ir::scalar type) {
  return llvm::FixedVectorType::get(type == ir::scalar::boolean ? getIntNTy(mask_bits_) : scalar_type(type), lanes_);
}

Value* vector_builder::splat(Value* scalar) {
  return CreateVectorSplat(lanes_,
                           scalar->getType()->isIntegerTy(1) ? CreateSExt(scalar, getIntNTy(mask_bits_)) : scalar);
}

Value* vector_builder::ramp(Value* first, std::int64_t stride) {
  llvm::SmallVector<llvm::Constant*> steps;
  for (unsigned lane = 0; lane < lanes_; ++lane)
    steps.push_back(llvm::ConstantInt::getSigned(first->getType(), lane * stride));
  return CreateAdd(splat(first), llvm::ConstantVector::get(steps));
}

Value* vector_builder::to_mask(Value* bits) { return CreateSExt(bits, vector_type(ir::scalar::boolean)); }

Value* vector_builder::to_bits(Value* mask) {
  auto* widened = llvm::dyn_cast<llvm::SExtInst>(mask);
  if (widened != nullptr && widened->getSrcTy()->isIntOrIntVectorTy(1)) return widened->getOperand(0);
  return CreateIsNeg(mask);
}

Value* vector_builder::solid(Value* mask) { return mask != nullptr ? mask : splat(getTrue()); }

Value* vector_builder::both(Value* mask, Value* other) { return mask != nullptr ? CreateAnd(mask, other) : other; }

Value* vector_builder::blend(Value* mask, Value* on, Value* off) {
  return mask != nullptr ? CreateSelect(to_bits(mask), on, off) : on;
}

Value* vector_builder::fold_registers(Value* mask, llvm::Instruction::BinaryOps by) {
  for (unsigned half = lanes_ / 2; half >= register_lanes_; half /= 2) {
    mask = CreateBinOp(by, CreateShuffleVector(mask, llvm::createSequentialMask(0, half, 0)),
                       CreateShuffleVector(mask, llvm::createSequentialMask(half, half, 0)));
  }
  return CreateBitCast(to_bits(mask), getIntNTy(std::min(lanes_, register_lanes_)));
}

Value* vector_builder::any(Value* mask) { return CreateIsNotNull(fold_registers(mask, llvm::Instruction::Or)); }

Value* vector_builder::all(Value* mask) {
  return mask == nullptr ? getTrue() : CreateIsNull(CreateNot(fold_registers(mask, llvm::Instruction::And)));
}

Value* vector_builder::bit_set(Value* mask) { return CreateBitCast(to_bits(mask), getIntNTy(lanes_)); }

void vector_builder::ask_to_vectorise(unsigned lanes) {
  llvm_code::advise_loop(*GetInsertBlock(), "llvm.loop.vectorize.width", lanes);
}

void vector_builder::for_each_lane(Value* mask, llvm::function_ref<void(Value*)> body) {
  Value* lanes_on = CreateZExt(bit_set(solid(mask)), getInt64Ty());
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* again = new_block("lane");
  llvm::BasicBlock* done = new_block("lanes_done");
  CreateCondBr(CreateIsNotNull(lanes_on), again, done);
  SetInsertPoint(again);
  llvm::PHINode* left = CreatePHI(getInt64Ty(), 2);
  left->addIncoming(lanes_on, before);
  body(CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, getTrue()));
  Value* rest = CreateAnd(left, CreateSub(left, getInt64(1)));
  left->addIncoming(rest, GetInsertBlock());
  CreateCondBr(CreateIsNotNull(rest), again, done);
  SetInsertPoint(done);
}

}  // namespace yoke::simd

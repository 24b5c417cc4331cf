#include "simd/vector_builder.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace yoke::simd {

vector_builder::vector_builder(llvm::BasicBlock* block, unsigned lanes, unsigned register_lanes, unsigned mask_bits)
    : IRBuilder(block), lanes_(lanes), register_lanes_(register_lanes), mask_bits_(mask_bits) {}

llvm::Type* vector_builder::scalar_type(ir::scalar type) {
  if (ir::is_float(type)) return type == ir::scalar::f32 ? getFloatTy() : getDoubleTy();
  return getIntNTy(ir::bits_of(type));
}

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
  llvm::LLVMContext& context = getContext();
  llvm::Metadata* width = llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.vectorize.width"),
                                                      llvm::ConstantAsMetadata::get(getInt32(lanes))});
  // A loop's metadata starts with itself.
  llvm::MDNode* loop = llvm::MDNode::getDistinct(context, {nullptr, width});
  loop->replaceOperandWith(0, loop);
  GetInsertBlock()->getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

llvm::BasicBlock* vector_builder::new_block(const char* name) {
  return llvm::BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

Value* vector_builder::local(llvm::Type* type) {
  llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* vector_builder::either(Value* condition, llvm::function_ref<Value*()> yes, llvm::function_ref<Value*()> no) {
  if (auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) return known->isOne() ? yes() : no();
  llvm::BasicBlock* first = new_block("usual");
  llvm::BasicBlock* second = new_block("unusual");
  llvm::BasicBlock* joined = new_block("joined");
  CreateCondBr(condition, first, second);
  const auto side = [&](llvm::BasicBlock*& block, llvm::function_ref<Value*()> code) {
    SetInsertPoint(block);
    Value* result = code();
    block = GetInsertBlock();
    CreateBr(joined);
    return result;
  };
  Value* from_first = side(first, yes);
  Value* from_second = side(second, no);
  SetInsertPoint(joined);
  if (from_first == nullptr) return nullptr;
  llvm::PHINode* result = CreatePHI(from_first->getType(), 2);
  result->addIncoming(from_first, first);
  result->addIncoming(from_second, second);
  return result;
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

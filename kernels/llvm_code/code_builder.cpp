#include "llvm_code/code_builder.hpp"

#include <stdexcept>

namespace yoke::llvm_code {

using namespace ir;
namespace intrinsic = llvm::Intrinsic;

llvm::Type* code_builder::scalar_type(scalar type) {
  if (is_float(type)) return type == scalar::f32 ? getFloatTy() : getDoubleTy();
  return getIntNTy(bits_of(type));
}

Value* code_builder::multiply_high(scalar type, Value* a, Value* b) {
  llvm::Type* twice = a->getType()->getWithNewBitWidth(2 * bits_of(type));
  Value* wide_a = CreateIntCast(a, twice, is_signed(type));
  Value* product = CreateMul(wide_a, CreateIntCast(b, twice, is_signed(type)));
  return CreateTrunc(CreateLShr(product, bits_of(type)), a->getType());
}

Value* code_builder::convert(scalar to, scalar from, Value* a) {
  llvm::Type* type = a->getType()->getWithNewType(scalar_type(to));
  if (is_float(from) && is_float(to)) return CreateFPCast(a, type);
  if (is_float(from)) return is_signed(to) ? CreateFPToSI(a, type) : CreateFPToUI(a, type);
  if (is_float(to)) return is_signed(from) ? CreateSIToFP(a, type) : CreateUIToFP(a, type);
  return CreateIntCast(a, type, is_signed(from));
}

Value* code_builder::compare(op code, scalar type, Value* a, Value* b) {
  using llvm::CmpInst;
  const auto pick = [&](auto for_float, auto for_signed, auto for_unsigned) {
    if (is_float(type)) return CreateFCmp(for_float, a, b);
    return CreateICmp(is_signed(type) ? for_signed : for_unsigned, a, b);
  };
  switch (code) {
    case op::equal: return pick(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ, CmpInst::ICMP_EQ);
    case op::not_equal: return pick(CmpInst::FCMP_UNE, CmpInst::ICMP_NE, CmpInst::ICMP_NE);
    case op::less: return pick(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT);
    default: return pick(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, CmpInst::ICMP_ULE);
  }
}

Value* code_builder::operate(op code, scalar type, scalar from, Value* a, Value* b, Value* c) {
  const bool real = is_float(from);
  switch (code) {
    case op::cast: return convert(type, from, a);
    case op::bit_cast: return CreateBitCast(a, a->getType()->getWithNewType(scalar_type(type)));
    case op::negate: return real ? CreateFNeg(a) : CreateNeg(a);
    case op::bit_not:
    case op::logical_not: return CreateNot(a);
    case op::abs:
      return real ? CreateUnaryIntrinsic(intrinsic::fabs, a) : CreateBinaryIntrinsic(intrinsic::abs, a, getFalse());
    case op::popcount: return CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case op::countl_zero: return CreateBinaryIntrinsic(intrinsic::ctlz, a, getFalse());
    case op::countr_zero: return CreateBinaryIntrinsic(intrinsic::cttz, a, getFalse());
    case op::floor: return CreateUnaryIntrinsic(intrinsic::floor, a);
    case op::ceil: return CreateUnaryIntrinsic(intrinsic::ceil, a);
    case op::trunc: return CreateUnaryIntrinsic(intrinsic::trunc, a);
    case op::round: return CreateUnaryIntrinsic(intrinsic::round, a);
    case op::sqrt: return CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case op::add: return real ? CreateFAdd(a, b) : CreateAdd(a, b);
    case op::subtract: return real ? CreateFSub(a, b) : CreateSub(a, b);
    case op::multiply: return real ? CreateFMul(a, b) : CreateMul(a, b);
    case op::mul_hi: return multiply_high(type, a, b);
    case op::divide:
      if (real) return CreateFDiv(a, b);
      return is_signed(type) ? CreateSDiv(a, b) : CreateUDiv(a, b);
    case op::remainder: return is_signed(type) ? CreateSRem(a, b) : CreateURem(a, b);
    case op::bit_and:
    case op::logical_and: return CreateAnd(a, b);
    case op::bit_or:
    case op::logical_or: return CreateOr(a, b);
    case op::bit_xor: return CreateXor(a, b);
    case op::shift_left: return CreateShl(a, b);
    case op::shift_right: return is_signed(type) ? CreateAShr(a, b) : CreateLShr(a, b);
    case op::rotate_left: return CreateIntrinsic(intrinsic::fshl, {a->getType()}, {a, a, b});
    case op::min: return CreateSelect(compare(op::less, type, b, a), b, a);
    case op::max: return CreateSelect(compare(op::less, type, a, b), b, a);
    case op::copysign: return CreateBinaryIntrinsic(intrinsic::copysign, a, b);
    case op::equal:
    case op::not_equal:
    case op::less:
    case op::less_equal: return compare(code, from, a, b);
    case op::select: return CreateSelect(a, b, c);
    case op::fma: return CreateIntrinsic(intrinsic::fma, {a->getType()}, {a, b, c});
    default: throw std::logic_error("no LLVM code for " + std::string(name_of(code)));
  }
}

llvm::BasicBlock* code_builder::new_block(const char* name) {
  return llvm::BasicBlock::Create(getContext(), name, GetInsertBlock()->getParent());
}

Value* code_builder::local(llvm::Type* type) {
  llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* code_builder::either(Value* condition, llvm::function_ref<Value*()> yes, llvm::function_ref<Value*()> no) {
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

void advise_loop(llvm::BasicBlock& last, const char* hint, unsigned number) {
  llvm::LLVMContext& context = last.getContext();
  llvm::Metadata* value =
      llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), number));
  llvm::Metadata* advice = llvm::MDNode::get(context, {llvm::MDString::get(context, hint), value});
  // A loop's metadata starts with itself.
  llvm::MDNode* loop = llvm::MDNode::getDistinct(context, {nullptr, advice});
  loop->replaceOperandWith(0, loop);
  last.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

}  // namespace yoke::llvm_code

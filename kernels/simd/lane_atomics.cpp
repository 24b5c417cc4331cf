// The atomics of lane_memory.

#include "simd/lane_memory.hpp"

namespace yoke::simd {

using namespace ir;

Value* lane_memory::update_element(const place& array, op effect, bool is_shared, Value* index, Value* value) {
  constexpr auto order = llvm::AtomicOrdering::Monotonic;
  const llvm::Align aligned(size_of(array.type));
  Value* pointer = address(array, index);
  if (!is_shared) {
    Value* before = read(array, value->getType(), pointer);
    write(array, values_.operate(effect, array.type, array.type, before, value), pointer);
    return before;
  }
  if (effect == op::add) {
    return b_.CreateAtomicRMW(is_float(array.type) ? llvm::AtomicRMWInst::FAdd : llvm::AtomicRMWInst::Add, pointer,
                              value, aligned, order);
  }

  // LLVM's own min and max treat NaN otherwise, and write also where nothing changes.
  llvm::Type* word = b_.getIntNTy(bits_of(array.type));
  llvm::LoadInst* first = b_.CreateAlignedLoad(word, pointer, aligned);
  first->setAtomic(order);
  llvm::BasicBlock* entry = b_.GetInsertBlock();
  llvm::BasicBlock* compare = b_.new_block("compare");
  llvm::BasicBlock* exchange = b_.new_block("exchange");
  llvm::BasicBlock* done = b_.new_block("updated");
  b_.CreateBr(compare);

  b_.SetInsertPoint(compare);
  llvm::PHINode* seen = b_.CreatePHI(word, 2);
  Value* before = b_.CreateBitCast(seen, value->getType());
  Value* after = b_.CreateBitCast(values_.operate(effect, array.type, array.type, before, value), word);
  b_.CreateCondBr(b_.CreateICmpEQ(after, seen), done, exchange);

  b_.SetInsertPoint(exchange);
  Value* outcome = b_.CreateAtomicCmpXchg(pointer, seen, after, aligned, order, order);
  seen->addIncoming(first, entry);
  seen->addIncoming(b_.CreateExtractValue(outcome, 0), exchange);
  b_.CreateCondBr(b_.CreateExtractValue(outcome, 1), done, compare);
  b_.SetInsertPoint(done);
  return before;
}

Value* lane_memory::update(id at, Value* mask) {
  const instruction& in = kernel_[at];
  const place array = place_of(at);
  const array_info& info = kernel_.array_of(at);
  const bool is_shared = !kernel_.owns_accumulators || !info.is_accumulator() || info.holds_faults;
  const auto one = [&](Value* index, Value* value) {
    return update_element(array, effect_of(in.code), is_shared, index, value);
  };
  if (b_.lanes() == 1) return one(values_.first(in.a), values_.first(in.b));

  Value* lane_indices = indices(in.a);
  Value* operands = values_.all(in.b);
  if (mask == nullptr && !is_shared) {
    for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
      one(b_.CreateZExt(b_.CreateExtractElement(lane_indices, lane), b_.getInt64Ty()),
          b_.CreateExtractElement(operands, lane));
    }
    // Nothing uses an accumulator's results.
    return llvm::PoisonValue::get(operands->getType());
  }
  Value* spilled_indices = spill(lane_indices);
  Value* exchanged = spill(operands);
  b_.for_each_lane(mask, [&](Value* lane) {
    Value* before = one(element_of(spilled_indices, lane_indices, lane), element_of(exchanged, operands, lane));
    b_.CreateStore(before, b_.CreateGEP(before->getType(), exchanged, lane));
  });
  return b_.CreateLoad(operands->getType(), exchanged);
}

}  // namespace yoke::simd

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
  if (effect != op::min && effect != op::max) {
    using rmw = llvm::AtomicRMWInst;
    const rmw::BinOp bitwise = effect == op::bit_and ? rmw::And : effect == op::bit_or ? rmw::Or : rmw::Xor;
    const rmw::BinOp sum = is_float(array.type) ? rmw::FAdd : rmw::Add;
    return b_.CreateAtomicRMW(effect == op::add ? sum : bitwise, pointer, value, aligned, order);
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

Value* lane_memory::exchange_element(const place& array, bool is_shared, Value* index, Value* value, Value* expected) {
  constexpr auto order = llvm::AtomicOrdering::Monotonic;
  const llvm::Align aligned(size_of(array.type));
  const auto bits = [&](Value* number) { return b_.CreateBitCast(number, b_.getIntNTy(bits_of(array.type))); };
  Value* pointer = address(array, index);
  Value* before = nullptr;
  if (!is_shared) {
    before = read(array, value->getType(), pointer);
    Value* matches = expected == nullptr ? b_.getTrue() : b_.CreateICmpEQ(bits(before), bits(expected));
    write(array, b_.CreateSelect(matches, value, before), pointer);
  } else if (expected == nullptr) {
    before = b_.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, pointer, bits(value), aligned, order);
  } else {
    // An exchange that fails is only a load, and a plain load leaves the line in the other cores' caches.
    llvm::LoadInst* seen = b_.CreateAlignedLoad(bits(value)->getType(), pointer, aligned);
    seen->setAtomic(order);
    const auto exchange = [&] {
      return b_.CreateExtractValue(b_.CreateAtomicCmpXchg(pointer, seen, bits(value), aligned, order, order), 0);
    };
    before = b_.either(b_.CreateICmpEQ(seen, bits(expected)), exchange, [&] { return seen; });
  }
  return b_.CreateBitCast(before, value->getType());
}

Value* lane_memory::update(id at, Value* mask) {
  const instruction& in = kernel_[at];
  const place array = place_of(at);
  const array_info& info = kernel_.array_of(at);
  const bool is_own_copy = kernel_.owns_accumulators && info.is_accumulator() && !info.holds_faults;
  const bool is_shared = !is_own_copy && !info.is_private();
  const bool compares = in.code == op::atomic_compare_exchange;
  const id operand = compares ? kernel_[in.b].a : in.b;
  const auto one = [&](Value* index, Value* value, Value* expected) {
    if (effect_of(in.code) == op::nothing) return exchange_element(array, is_shared, index, value, expected);
    return update_element(array, effect_of(in.code), is_shared, index, value);
  };
  if (b_.lanes() == 1)
    return one(values_.first(in.a), values_.first(operand), compares ? values_.first(kernel_[in.b].b) : nullptr);

  Value* lane_indices = indices(in.a);
  Value* operands = values_.all(operand);
  if (mask == nullptr && !is_shared && !compares) {
    Value* results = llvm::PoisonValue::get(operands->getType());
    for (unsigned lane = 0; lane < b_.lanes(); ++lane) {
      Value* index = b_.CreateZExt(b_.CreateExtractElement(lane_indices, lane), b_.getInt64Ty());
      results = b_.CreateInsertElement(results, one(index, b_.CreateExtractElement(operands, lane), nullptr), lane);
    }
    return results;
  }
  Value* spilled_indices = spill(lane_indices);
  Value* exchanged = spill(operands);
  Value* expected = compares ? spill(values_.all(kernel_[in.b].b)) : nullptr;
  b_.for_each_lane(mask, [&](Value* lane) {
    Value* before = one(element_of(spilled_indices, lane_indices, lane), element_of(exchanged, operands, lane),
                        compares ? element_of(expected, operands, lane) : nullptr);
    b_.CreateStore(before, b_.CreateGEP(before->getType(), exchanged, lane));
  });
  return b_.CreateLoad(operands->getType(), exchanged);
}

}  // namespace yoke::simd

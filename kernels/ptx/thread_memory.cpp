#include "ptx/thread_memory.hpp"

#include <llvm/IR/Module.h>

#include "ptx/thread_code.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ptx {
namespace {

using ir::op;
using ir::scalar;
using llvm::AtomicRMWInst;

constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;

AtomicRMWInst::BinOp integer_update(op code, scalar type) {
  switch (code) {
    case op::atomic_add: return AtomicRMWInst::Add;
    case op::atomic_min: return ir::is_signed(type) ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
    case op::atomic_max: return ir::is_signed(type) ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
    case op::atomic_and: return AtomicRMWInst::And;
    case op::atomic_or: return AtomicRMWInst::Or;
    case op::atomic_xor: return AtomicRMWInst::Xor;
    default: return AtomicRMWInst::Xchg;
  }
}

}  // namespace

thread_memory::thread_memory(llvm_code::code_builder& builder, const thread_plan& plan, std::span<Value* const> words)
    : b_(builder), kernel_(plan.code), written_(ir::written_arrays(kernel_)), starts_(kernel_.arrays.size()) {
  llvm::Module& module = *b_.GetInsertBlock()->getModule();
  for (std::size_t k = 0; k < words.size(); ++k) {
    const auto [what, array, from] = plan.words[k];
    if (what == word::kind::address) starts_[array] = words[k];
    if (what == word::kind::distance) starts_[array] = b_.CreatePtrAdd(starts_[from], words[k]);
  }
  auto* const shared = new llvm::GlobalVariable(module, llvm::ArrayType::get(b_.getInt8Ty(), 0), false,
                                                llvm::GlobalValue::ExternalLinkage, nullptr, "yoke_team", nullptr,
                                                llvm::GlobalValue::NotThreadLocal, shared_space);
  shared->setAlignment(llvm::Align(shared_alignment));
  for (std::size_t k = 0; k < starts_.size(); ++k) {
    const ir::array_info& array = kernel_.arrays[k];
    if (array.of_team && !plan.shared_offsets.empty()) {
      starts_[k] = b_.CreatePtrAdd(shared, b_.getInt64(static_cast<std::uint64_t>(plan.shared_offsets[k])));
    } else if (array.is_private()) {
      starts_[k] =
          b_.local(llvm::ArrayType::get(b_.scalar_type(array.type), static_cast<std::uint64_t>(array.private_count)));
    }
  }
  // A warp that reads different entries of constant memory would read them one after another.
  for (const std::span<const std::uint32_t> entries : kernel_.tables) {
    auto* const content = llvm::ConstantDataArray::get(b_.getContext(), llvm::ArrayRef(entries.data(), entries.size()));
    tables_.push_back(new llvm::GlobalVariable(module, content->getType(), true, llvm::GlobalValue::InternalLinkage,
                                               content, "table" + std::to_string(tables_.size()), nullptr,
                                               llvm::GlobalValue::NotThreadLocal, global_space));
  }
  if (plan.shared_offsets.empty()) shared->eraseFromParent();
}

Value* thread_memory::address(std::size_t array, Value* index) {
  const ir::array_info& info = kernel_.arrays[array];
  const unsigned stride = info.is_private() ? ir::size_of(info.type) : info.stride;
  return b_.CreateGEP(llvm::ArrayType::get(b_.getInt8Ty(), stride), starts_[array], index);
}

/// Such a load goes through the cache that is not kept coherent.
Value* thread_memory::read_only(llvm::Type* type, Value* pointer) {
  llvm::LoadInst* const loaded = b_.CreateLoad(type, pointer);
  loaded->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
  return loaded;
}

Value* thread_memory::load(std::size_t array, Value* index) {
  llvm::Type* const type = b_.scalar_type(kernel_.arrays[array].type);
  if (written_[array] || kernel_.arrays[array].is_private()) return b_.CreateLoad(type, address(array, index));
  return read_only(type, address(array, index));
}

void thread_memory::store(std::size_t array, Value* index, Value* value) {
  b_.CreateStore(value, address(array, index));
}

/// Short integers are packed into one register, the first in its low bits.
llvm::Type* thread_memory::run_type(scalar element) {
  if (ir::size_of(element) < 4) return b_.getIntNTy(ir::run_length(element) * ir::bits_of(element));
  return llvm::FixedVectorType::get(b_.scalar_type(element), ir::run_length(element));
}

std::vector<Value*> thread_memory::load_run(std::size_t array, Value* index) {
  const scalar element = kernel_.arrays[array].type;
  llvm::Type* const type = run_type(element);
  Value* const run =
      written_[array] ? b_.CreateLoad(type, address(array, index)) : read_only(type, address(array, index));
  std::vector<Value*> values(ir::run_length(element));
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = type->isVectorTy()
                    ? b_.CreateExtractElement(run, k)
                    : b_.CreateTrunc(b_.CreateLShr(run, k * ir::bits_of(element)), b_.scalar_type(element));
  }
  return values;
}

void thread_memory::store_run(std::size_t array, Value* index, std::span<Value* const> values) {
  const scalar element = kernel_.arrays[array].type;
  llvm::Type* const type = run_type(element);
  Value* run = llvm::Constant::getNullValue(type);
  for (std::size_t k = 0; k < values.size(); ++k) {
    run = type->isVectorTy() ? b_.CreateInsertElement(run, values[k], k)
                             : b_.CreateOr(run, b_.CreateShl(b_.CreateZExt(values[k], type), k * ir::bits_of(element)));
  }
  store(array, index, run);
}

Value* thread_memory::address_of(std::size_t array) { return b_.CreatePtrToInt(starts_[array], b_.getInt64Ty()); }

Value* thread_memory::look_up(std::size_t table, Value* index) {
  return read_only(b_.getInt32Ty(), b_.CreateGEP(b_.getInt32Ty(), tables_[table], index));
}

// A memset would become a loop over bytes.
void thread_memory::clear(std::size_t array) {
  constexpr std::uint64_t most_unrolled = 256;
  const auto count = static_cast<std::uint64_t>(kernel_.arrays[array].private_count);
  Value* const zero = llvm::Constant::getNullValue(b_.scalar_type(kernel_.arrays[array].type));
  if (count <= most_unrolled) {
    for (std::uint64_t k = 0; k < count; ++k) store(array, b_.getInt64(k), zero);
    return;
  }
  llvm::BasicBlock* const before = b_.GetInsertBlock();
  llvm::BasicBlock* const again = b_.new_block("clear");
  llvm::BasicBlock* const done = b_.new_block("cleared");
  b_.CreateBr(again);
  b_.SetInsertPoint(again);
  llvm::PHINode* const index = b_.CreatePHI(b_.getInt64Ty(), 2);
  store(array, index, zero);
  Value* const next = b_.CreateAdd(index, b_.getInt64(1));
  index->addIncoming(b_.getInt64(0), before);
  index->addIncoming(next, again);
  b_.CreateCondBr(b_.CreateICmpULT(next, b_.getInt64(count)), again, done);
  b_.SetInsertPoint(done);
}

Value* thread_memory::compare_exchange(Value* pointer, Value* expected_bits, Value* desired_bits) {
  return b_.CreateExtractValue(b_.CreateAtomicCmpXchg(pointer, expected_bits, desired_bits, {}, relaxed, relaxed), 0);
}

// Bits are compared, since a NaN equals nothing. An update that changes nothing, as most minima do, writes nothing.
Value* thread_memory::update_by_tries(op effect, scalar type, Value* pointer, Value* value) {
  llvm::Type* const bits = b_.scalar_type(ir::unsigned_of(type));
  Value* const first = b_.CreateLoad(bits, pointer, true);
  llvm::BasicBlock* const start = b_.GetInsertBlock();
  llvm::BasicBlock* const again = b_.new_block("try");
  llvm::BasicBlock* const exchange = b_.new_block("exchange");
  llvm::BasicBlock* const done = b_.new_block("updated");
  b_.CreateBr(again);

  b_.SetInsertPoint(again);
  llvm::PHINode* const seen = b_.CreatePHI(bits, 2);
  Value* const before = b_.CreateBitCast(seen, value->getType());
  Value* const after = b_.CreateBitCast(b_.operate(effect, type, type, before, value), bits);
  b_.CreateCondBr(b_.CreateICmpEQ(after, seen), done, exchange);

  b_.SetInsertPoint(exchange);
  Value* const found = compare_exchange(pointer, seen, after);
  b_.CreateCondBr(b_.CreateICmpEQ(found, seen), done, again);
  seen->addIncoming(first, start);
  seen->addIncoming(found, exchange);
  b_.SetInsertPoint(done);
  return before;
}

Value* thread_memory::atomic(op code, std::size_t array, Value* index, Value* value, Value* expected) {
  const scalar type = kernel_.arrays[array].type;
  Value* const pointer = address(array, index);
  const auto bits = [&](Value* of) { return b_.CreateBitCast(of, b_.scalar_type(ir::unsigned_of(type))); };
  if (code == op::atomic_compare_exchange)
    return b_.CreateBitCast(compare_exchange(pointer, bits(expected), bits(value)), value->getType());
  if (ir::is_integer(type) || code == op::atomic_exchange) {
    return b_.CreateBitCast(b_.CreateAtomicRMW(integer_update(code, type), pointer, bits(value), {}, relaxed),
                            value->getType());
  }
  const auto by_tries = [&] { return update_by_tries(ir::effect_of(code), type, pointer, value); };
  if (code != op::atomic_add) return by_tries();
  const auto at_once = [&] { return b_.CreateAtomicRMW(AtomicRMWInst::FAdd, pointer, value, {}, relaxed); };
  if (type == scalar::f64) return at_once();
  // The card's sum of floats takes subnormal numbers for zero. Beside an addend of 2⁻¹⁰⁰ or more they round away, and
  // no result is one.
  Value* const size = b_.operate(op::abs, type, type, value);
  return b_.either(b_.CreateFCmpUGE(size, llvm::ConstantFP::get(value->getType(), 0x1p-100)), at_once, by_tries);
}

}  // namespace yoke::ptx

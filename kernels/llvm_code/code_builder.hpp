#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/types.hpp"

namespace yoke::llvm_code {

using llvm::Value;

/// LLVM's builder, with the IR's types and arithmetic. The host's code and PTX are both made with it.
class code_builder : public llvm::IRBuilder<> {
 public:
  explicit code_builder(llvm::BasicBlock* block) : IRBuilder(block) {}

  llvm::Type* scalar_type(ir::scalar type);

  /// A pure operation of a legalized kernel, whose first operand has the type `from`. The operands are all scalars or
  /// all vectors, and a comparison gives one bit for each.
  Value* operate(ir::op code, ir::scalar type, ir::scalar from, Value* a, Value* b = nullptr, Value* c = nullptr);
  Value* convert(ir::scalar to, ir::scalar from, Value* a);
  Value* compare(ir::op code, ir::scalar type, Value* a, Value* b);

  llvm::BasicBlock* new_block(const char* name);
  /// A slot on the stack, made once however often the code runs.
  Value* local(llvm::Type* type);
  /// Runs one of two pieces of code, and returns its result if they have one.
  Value* either(Value* condition, llvm::function_ref<Value*()> yes, llvm::function_ref<Value*()> no);

 private:
  Value* multiply_high(ir::scalar type, Value* a, Value* b);
};

/// Gives one of LLVM's hints to the loop whose jump back ends that block.
void advise_loop(llvm::BasicBlock& last, const char* hint, unsigned number);

}  // namespace yoke::llvm_code

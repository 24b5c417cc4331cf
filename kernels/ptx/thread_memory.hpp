#pragma once

#include <span>

#include "llvm_code/code_builder.hpp"
#include "ptx/ptx_source.hpp"

namespace yoke::ptx {

using llvm::Value;

/// NVPTX's address spaces.
inline constexpr unsigned global_space = 1;
inline constexpr unsigned shared_space = 3;

/// A thread's arrays and tables, and its accesses to them. Every index has 64 bits.
class thread_memory {
 public:
  /// `words` are the values of the plan's.
  thread_memory(llvm_code::code_builder& builder, const thread_plan& plan, std::span<Value* const> words);

  Value* load(std::size_t array, Value* index);
  void store(std::size_t array, Value* index, Value* value);
  /// As run_length describes, in one access.
  std::vector<Value*> load_run(std::size_t array, Value* index);
  void store_run(std::size_t array, Value* index, std::span<Value* const> values);
  /// Of element 0, as a number.
  Value* address_of(std::size_t array);
  /// Returns what the element held. `expected` is for a compare-exchange.
  Value* atomic(ir::op code, std::size_t array, Value* index, Value* value, Value* expected);
  void clear(std::size_t array);
  Value* look_up(std::size_t table, Value* index);

 private:
  Value* address(std::size_t array, Value* index);
  llvm::Type* run_type(ir::scalar element);
  Value* read_only(llvm::Type* type, Value* pointer);
  Value* compare_exchange(Value* pointer, Value* expected_bits, Value* desired_bits);
  Value* update_by_tries(ir::op effect, ir::scalar type, Value* pointer, Value* value);

  llvm_code::code_builder& b_;
  const ir::function& kernel_;
  const std::vector<bool> written_;
  std::vector<Value*> starts_;  ///< By array.
  std::vector<Value*> tables_;
};

}  // namespace yoke::ptx

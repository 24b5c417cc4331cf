#pragma once

// From a module that Yoke has built to a target's code.

#include <llvm/IR/LLVMContext.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <string>

namespace yoke::llvm_code {

/// It never fuses a product with a sum. The target must have been registered. Throws device_error.
std::unique_ptr<llvm::TargetMachine> machine_for(const std::string& triple, const std::string& processor,
                                                 const std::string& features);

/// LLVM would print its remarks, and end the process on an error.
void silence(llvm::LLVMContext& context);

/// Verifies the module, and runs the passes, which are spelt as for `opt`.
void optimise(llvm::Module& module, llvm::TargetMachine& machine, const char* passes);

/// Throws device_error.
std::string emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType kind);

}  // namespace yoke::llvm_code

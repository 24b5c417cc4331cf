#include "llvm_code/pipeline.hpp"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>

#include <stdexcept>
#include <yoke/error.hpp>

namespace yoke::llvm_code {
namespace {

#if LLVM_VERSION_MAJOR >= 21
using triple_argument = llvm::Triple;
#else
using triple_argument = std::string;
#endif

/// LLVM 19 and 20 take |x| > 0 to mean that x is positive. They conclude nothing from a comparison with zero if they
/// are not told whether subnormal operands count as zero. The instructions that they choose stay the same.
void withhold_subnormal_mode(llvm::Module& module) {
  for (llvm::Function& each : module) {
    if (!each.isDeclaration()) each.addFnAttr("denormal-fp-math", "ieee,dynamic");
  }
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> machine_for(const std::string& triple, const std::string& processor,
                                                 const std::string& features) {
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple_argument(triple), problem);
  if (target == nullptr) throw device_error("LLVM cannot generate code for " + triple + ": " + problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple_argument(triple), processor, features, options, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

void silence(llvm::LLVMContext& context) {
  // LLVM 18 passes a reference, and later versions a pointer.
  context.setDiagnosticHandlerCallBack([](auto /*ignored*/, void* /*unused*/) {});
}

// LLVM's C interface runs the same passes as PassBuilder.h, which takes ten times as long to compile.
void optimise(llvm::Module& module, llvm::TargetMachine& machine, const char* passes) {
  module.setTargetTriple(triple_argument(machine.getTargetTriple().str()));
  module.setDataLayout(machine.createDataLayout());
  if (LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20) withhold_subnormal_mode(module);
  std::string complaint;
  llvm::raw_string_ostream complaints(complaint);
  if (llvm::verifyModule(module, &complaints)) throw std::logic_error("Yoke generated invalid code: " + complaint);

  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)> options(
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  LLVMPassBuilderOptionsSetSLPVectorization(options.get(), 1);
  if (LLVMErrorRef failure =
          LLVMRunPasses(llvm::wrap(&module), passes, reinterpret_cast<LLVMTargetMachineRef>(&machine), options.get())) {
    throw std::logic_error(llvm::toString(llvm::unwrap(failure)));
  }
}

std::string emit(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType kind) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  const bool cannot = machine.addPassesToEmitFile(passes, stream, nullptr, kind);
  if (!cannot) passes.run(module);
  if (cannot || module.getContext().getDiagHandlerPtr()->HasErrors)
    throw device_error("LLVM failed to generate code for " + machine.getTargetCPU().str());
  return std::string(bytes);
}

}  // namespace yoke::llvm_code

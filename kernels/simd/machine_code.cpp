#include "simd/machine_code.hpp"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <stdexcept>
#include <yoke/error.hpp>

#include "simd/module.hpp"

namespace yoke::simd {
namespace {

// The SIMD code is in its final shape as emitted. It leaves out instcombine, which would turn masks back into vectors
// of i1. Scalar code gets the loop optimisations of a C++ compiler, vectorising included.
constexpr const char* simd_passes =
    "function(adce,sroa,early-cse<memssa>,simplifycfg,aggressive-instcombine,reassociate,early-cse,loop-mssa(loop-"
    "rotate,licm),"
    "early-cse<memssa>,instsimplify,simplifycfg,adce)";
constexpr const char* scalar_passes = "default<O2>";

std::unique_ptr<llvm::TargetMachine> machine_for(const cpu_target& cpu) {
  register_native_target();
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) throw device_error("LLVM cannot generate code for " + triple + ": " + problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(triple, cpu.name, cpu.features, options,
                                                                          llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                                                          llvm::CodeGenOptLevel::Default));
}

/// LLVM's C interface runs the same passes as PassBuilder.h, which takes ten times as long to compile.
void optimise(llvm::Module& module, llvm::TargetMachine& machine, const char* passes) {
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
  if (machine.addPassesToEmitFile(passes, stream, nullptr, kind))
    throw device_error("LLVM cannot emit code for this CPU");
  passes.run(module);
  return std::string(bytes);
}

}  // namespace

void register_native_target() {
  [[maybe_unused]] static const bool missing =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
}

const cpu_target& this_cpu() {
  static const auto* const cpu = [] {
    auto* found = new cpu_target{llvm::sys::getHostCPUName().str(), "", 128};
    const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
    for (const auto& feature : features) {
      found->features +=
          std::string(found->features.empty() ? "" : ",") + (feature.second ? "+" : "-") + feature.first().str();
    }
    if (features.lookup("avx")) found->vector_bits = features.lookup("avx512bw") ? 512 : 256;
    return found;
  }();
  return *cpu;
}

machine_code compile_for_cpu(const std::string& name, const ir::function& kernel, const lane_plan& plan,
                             const cpu_target& cpu, bool with_listings) {
  const std::unique_ptr<llvm::TargetMachine> machine = machine_for(cpu);
  llvm::LLVMContext context;
  context.setDiscardValueNames(!with_listings);
  // LLVM would print its remarks, and end the process on an error.
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo* /*ignored*/, void* /*unused*/) {});
  const std::unique_ptr<llvm::Module> module = build_module(context, name, kernel, plan);
  module->setTargetTriple(machine->getTargetTriple().str());
  module->setDataLayout(machine->createDataLayout());

  machine_code result;
  llvm::raw_string_ostream listing(result.llvm_ir);
  if (llvm::verifyModule(*module, &listing)) throw std::logic_error("Yoke generated invalid code: " + result.llvm_ir);
  optimise(*module, *machine, plan.lanes == 1 ? scalar_passes : simd_passes);
  if (with_listings) {
    listing << *module;
    result.assembly = emit(*llvm::CloneModule(*module), *machine, llvm::CodeGenFileType::AssemblyFile);
  }
  result.object = emit(*module, *machine, llvm::CodeGenFileType::ObjectFile);
  if (context.getDiagHandlerPtr()->HasErrors) throw device_error("LLVM failed to generate code for this CPU");
  return result;
}

}  // namespace yoke::simd

#include "simd/machine_code.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "llvm_code/pipeline.hpp"
#include "llvm_code/selection_faults.hpp"
#include "simd/module.hpp"

namespace yoke::simd {
namespace {

// The SIMD code is in its final shape as emitted. It leaves out instcombine, which would turn masks back into vectors
// of i1. Scalar code gets the loop optimisations of a C++ compiler, vectorising included, unless it is
// long and not meant to be vectorised.
constexpr const char* simd_passes =
    "function(adce,sroa,early-cse<memssa>,simplifycfg,aggressive-instcombine,reassociate,early-cse,loop-mssa(loop-"
    "rotate,licm),"
    "early-cse<memssa>,instsimplify,simplifycfg,adce)";
constexpr const char* scalar_passes = "default<O2>";

}  // namespace

void register_native_target() {
  [[maybe_unused]] static const bool missing =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
}

const cpu_target& this_cpu() {
  static const auto* const cpu = [] {
    auto* found = new cpu_target{llvm::sys::getHostCPUName().str(), "", 128};
#if LLVM_VERSION_MAJOR >= 19
    const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
#else
    llvm::StringMap<bool> features;
    llvm::sys::getHostCPUFeatures(features);
#endif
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
  register_native_target();
  const auto machine = llvm_code::machine_for(llvm::sys::getProcessTriple(), cpu.name, cpu.features);
  llvm::LLVMContext context;
  context.setDiscardValueNames(!with_listings);
  llvm_code::silence(context);
  const std::unique_ptr<llvm::Module> module = build_module(context, name, kernel, plan);
  const bool gets_all_passes = plan.lanes == 1 && (kernel.size() <= longest_ordinary_kernel ||
                                                   !plan.loop_lanes.empty() || plan.items_at_once > 1);
  llvm_code::optimise(*module, *machine, gets_all_passes ? scalar_passes : simd_passes);
  if (!machine->getTargetTriple().isX86()) llvm_code::avoid_selection_faults(*module);

  machine_code result;
  if (with_listings) {
    llvm::raw_string_ostream(result.llvm_ir) << *module;
    result.assembly = llvm_code::emit(*llvm::CloneModule(*module), *machine, llvm::CodeGenFileType::AssemblyFile);
  }
  result.object = llvm_code::emit(*module, *machine, llvm::CodeGenFileType::ObjectFile);
  return result;
}

}  // namespace yoke::simd

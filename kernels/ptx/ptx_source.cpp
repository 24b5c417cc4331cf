#include "ptx/ptx_source.hpp"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>

#include <map>

#include "llvm_code/code_builder.hpp"
#include "llvm_code/pipeline.hpp"
#include "llvm_code/selection_faults.hpp"
#include "passes/passes.hpp"
#include "ptx/thread_code.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ptx {
namespace {

// The driver's compiler does the rest.
constexpr const char* thread_passes =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,aggressive-instcombine,"
    "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,correlated-propagation,"
    "instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),simplifycfg,adce)";
constexpr const char* unrolling_passes =
    "function(loop-unroll<O3;no-peeling>,sroa,instcombine<no-verify-fixpoint>,simplifycfg)";
/// A tile's passes are in the order that needs the fewest registers. If a loop's blocks were not merged first,
/// instcombine would move them to the last one in another.
constexpr const char* first_tile_passes = "function(sroa,simplifycfg)";
/// What a tile needs only after its loops, such as where its results go, must not take registers during them.
constexpr const char* last_tile_passes = "function(sink)";

/// Four passes at once share their addresses and have their loads in flight together, as in nvcc's code. LLVM does
/// that by itself only for the shortest loops.
void ask_to_unroll(llvm::Function& entry) {
  const auto is_load = [](const llvm::Instruction& each) { return llvm::isa<llvm::LoadInst>(each); };
  for (llvm::BasicBlock& body : entry) {
    const bool is_loop = llvm::is_contained(llvm::successors(&body), &body);
    if (!is_loop || body.size() < 24 || body.size() > 64 || llvm::none_of(body, is_load)) continue;
    llvm_code::advise_loop(body, "llvm.loop.unroll.count", 4);
  }
}

std::vector<word> words_of(const ir::function& code) {
  std::vector<word> words;
  for (unsigned d = ir::dimensions - code.rank; d < ir::dimensions; ++d)
    words.insert(words.end(), {{word::kind::first, d}, {word::kind::extent, d}});
  const ir::kernel_inputs inputs = ir::inputs_of(code);
  std::map<std::uint32_t, std::uint32_t> first_of_alias;
  for (const std::uint32_t array : inputs.arrays) {
    const auto [first, is_new] = first_of_alias.try_emplace(code.arrays[array].alias, array);
    words.push_back({is_new ? word::kind::address : word::kind::distance, array, first->second});
  }
  for (const std::uint32_t slot : inputs.slots) words.push_back({word::kind::value, slot});
  return words;
}

thread_plan plan_block(ir::function of_worker, std::int64_t workers) {
  thread_plan plan{.code = std::move(of_worker), .team_workers = workers};
  if (plan.team_workers == 1) return plan;
  for (const ir::array_info& array : plan.code.arrays) {
    plan.shared_offsets.push_back(plan.shared_bytes);
    const std::int64_t bytes = array.of_team ? array.private_count * ir::size_of(array.type) : 0;
    plan.shared_bytes += (bytes + shared_alignment - 1) / shared_alignment * shared_alignment;
  }
  return plan;
}

thread_plan plan_team(const ir::function& legal, std::int64_t most_workers) {
  const ir::point workers = ir::workers_for(legal, most_workers);
  return plan_block(ir::spread_members(legal, workers), workers[0] * workers[1] * workers[2]);
}

}  // namespace

thread_plan plan_threads(const ir::function& kernel, std::int64_t shared_room) {
  thread_plan plan{ir::prepare_for_accelerator(kernel)};
  if (ir::is_tiled(kernel)) {
    plan = plan_block(std::move(plan.code), kernel.team_size());
  } else if (kernel.has_teams()) {
    thread_plan together = plan_team(plan.code, most_threads);
    plan = together.shared_bytes <= shared_room ? std::move(together) : plan_team(plan.code, 1);
  }
  plan.code = ir::narrow_integers(plan.code);
  plan.words = words_of(plan.code);
  return plan;
}

std::string to_ptx(const thread_plan& plan) {
  [[maybe_unused]] static const bool is_registered = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
  }();
  const auto machine =
      llvm_code::machine_for("nvptx64-nvidia-cuda", "sm_" + std::to_string(oldest_capability), "+ptx63");
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm_code::silence(context);
  llvm::Module module("yoke", context);
  module.setDataLayout(machine->createDataLayout());
  add_entry(module, plan);
  const bool is_tiled = ir::is_tiled(plan.code);
  if (is_tiled) llvm_code::optimise(module, *machine, first_tile_passes);
  llvm_code::optimise(module, *machine, thread_passes);
  llvm::Function& entry = *module.getFunction(entry_name);
  ask_to_unroll(entry);
  llvm_code::optimise(module, *machine, unrolling_passes);
  if (is_tiled) llvm_code::optimise(module, *machine, last_tile_passes);
  llvm_code::avoid_selection_faults(module);
  return llvm_code::emit(module, *machine, llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace yoke::ptx

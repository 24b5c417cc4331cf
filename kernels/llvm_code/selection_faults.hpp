#pragma once

namespace llvm {
class Module;
}

namespace yoke::llvm_code {

/// Rewrites what LLVM's instruction selection gets wrong for NVPTX and AArch64. No optimisation may follow, since it
/// would undo that.
void avoid_selection_faults(llvm::Module& module);

}  // namespace yoke::llvm_code

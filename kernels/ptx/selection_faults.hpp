#pragma once

namespace llvm {
class Function;
}

namespace yoke::ptx {

/// Rewrites what LLVM's instruction selection for NVPTX gets wrong. No optimisation may follow, since it would undo
/// that.
void avoid_selection_faults(llvm::Function& entry);

}  // namespace yoke::ptx

#pragma once

// Many of LLVM's passes take a time that grows with the square of a function's length. So a long kernel is cut into
// pieces, each of which becomes a function.

#include <vector>

#include "ir/outline.hpp"

namespace llvm {
class BasicBlock;
class IRBuilderBase;
}  // namespace llvm

namespace yoke::simd {

/// Whether a piece begins before an instruction, and whether one ends after it.
struct cut {
  bool begins = false;
  bool ends = false;
};

/// By instruction. A piece has whole constructs of one block, and holds no other piece. Most kernels have none.
/// For `heaviest_block`, see lane_plan.
std::vector<cut> find_cuts(const ir::function& kernel, const ir::outline& shape, std::size_t heaviest_block);

/// The pieces of one function.
class long_code {
 public:
  /// The blocks that are made between these two calls are a piece.
  void begin_piece(llvm::IRBuilderBase& builder);
  void end_piece(llvm::IRBuilderBase& builder);

  /// Moves the pieces out of the function, once that is complete.
  void extract();

 private:
  llvm::BasicBlock* open_ = nullptr;
  std::vector<std::vector<llvm::BasicBlock*>> pieces_;
};

}  // namespace yoke::simd

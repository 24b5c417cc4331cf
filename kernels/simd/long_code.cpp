#include "simd/long_code.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

namespace yoke::simd {
namespace {

using namespace ir;

std::size_t weight_of(const instruction& in) {
  if (in.code == op::loop_begin) return 32;
  if (is_access(in.code) || in.code == op::if_begin || in.code == op::require) return 12;
  return in.a == none || in.code == op::get || in.code == op::set ? 0 : 1;
}

class cutter {
 public:
  cutter(const function& kernel, const outline& shape, std::size_t heaviest_block)
      : cuts(kernel.size()),
        heaviest_block_(heaviest_block),
        piece_weight_(heaviest_block / 5),
        kernel_(kernel),
        shape_(shape),
        before_(kernel.size() + 1) {
    for (id at = 0; at < kernel.size(); ++at) before_[at + 1] = before_[at] + weight_of(kernel[at]);
  }

  /// Cuts the instructions from `from` up to `to`, which are one block. What is left over stays in place.
  void cut_block(id from, id to) {
    for (id at = from; at < to && !is_jump(kernel_[at].code); ++at) {
      const id first = at;
      if (kernel_[at].code == op::if_begin || kernel_[at].code == op::loop_begin) at = shape_.end(at);
      if (before_[at + 1] - before_[first] > heaviest_block_) {
        end_piece(from, first);
        cut_block(first + 1, shape_.middle(first));
        cut_block(shape_.middle(first) + 1, at);
        from = at + 1;
      } else if (before_[at + 1] - before_[from] >= piece_weight_) {
        end_piece(from, at + 1);
        from = at + 1;
      }
    }
  }

  [[nodiscard]] bool is_long() const { return before_.back() > heaviest_block_; }

  std::vector<cut> cuts;

 private:
  void end_piece(id from, id to) {
    if (before_[to] - before_[from] >= piece_weight_ / 2) cuts[from].begins = cuts[to - 1].ends = true;
  }

  const std::size_t heaviest_block_;
  const std::size_t piece_weight_;
  const function& kernel_;
  const outline& shape_;
  std::vector<std::size_t> before_;  ///< The weight of all instructions before each.
};

/// A piece gets the kernel's variables as pointers to the caller's stack. It must have slots of its own for them, or
/// LLVM would not keep them in registers.
void localise_slots(llvm::Function& piece) {
  auto& call = *llvm::cast<llvm::CallInst>(piece.user_back());
  llvm::IRBuilder<> builder(piece.getContext());
  for (llvm::Argument& pointer : piece.args()) {
    auto* outer = llvm::dyn_cast<llvm::AllocaInst>(call.getArgOperand(pointer.getArgNo()));
    if (outer == nullptr || outer->isArrayAllocation() || outer->getAllocatedType()->isArrayTy()) continue;
    llvm::Type* type = outer->getAllocatedType();
    builder.SetInsertPoint(&piece.getEntryBlock(), piece.getEntryBlock().begin());
    llvm::Value* own = builder.CreateAlloca(type);
    pointer.replaceAllUsesWith(own);
    // One that only this piece uses carries nothing in or out.
    if (outer->hasOneUse()) {
      call.setArgOperand(pointer.getArgNo(), llvm::PoisonValue::get(pointer.getType()));
      continue;
    }
    builder.CreateStore(builder.CreateLoad(type, &pointer), own);
    for (llvm::BasicBlock& block : piece) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      builder.SetInsertPoint(block.getTerminator());
      builder.CreateStore(builder.CreateLoad(type, own), &pointer);
    }
  }
}

llvm::BasicBlock* go_to_new_block(llvm::IRBuilderBase& builder, const char* name) {
  llvm::BasicBlock* block = llvm::BasicBlock::Create(builder.getContext(), name, builder.GetInsertBlock()->getParent());
  builder.CreateBr(block);
  builder.SetInsertPoint(block);
  return block;
}

}  // namespace

std::vector<cut> find_cuts(const function& kernel, const outline& shape, std::size_t heaviest_block) {
  cutter found(kernel, shape, heaviest_block);
  if (found.is_long()) found.cut_block(0, kernel.size());
  return std::move(found.cuts);
}

void long_code::begin_piece(llvm::IRBuilderBase& builder) { open_ = go_to_new_block(builder, "piece"); }

void long_code::end_piece(llvm::IRBuilderBase& builder) {
  const llvm::BasicBlock* after = go_to_new_block(builder, "piece_done");
  pieces_.emplace_back();
  for (llvm::BasicBlock* block = open_; block != after; block = block->getNextNode()) pieces_.back().push_back(block);
}

void long_code::extract() {
  if (pieces_.empty()) return;
  const llvm::CodeExtractorAnalysisCache cache(*open_->getParent());
  for (const std::vector<llvm::BasicBlock*>& blocks : pieces_) {
    llvm::Function* piece = llvm::CodeExtractor(blocks).extractCodeRegion(cache);
    if (piece == nullptr) continue;
    piece->addFnAttr(llvm::Attribute::NoInline);
    localise_slots(*piece);
  }
}

}  // namespace yoke::simd

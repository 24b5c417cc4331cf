#include "simd/row_loops.hpp"

namespace yoke::simd {
namespace {

using llvm::BasicBlock;

/// Counts of items are never negative, and a row has fewer than 2^63.
class row_emitter {
 public:
  row_emitter(llvm::IRBuilder<>& builder, const ir::function& kernel, const lane_plan& plan, const row_parts& parts)
      : b_(builder), kernel_(kernel), plan_(plan), parts_(parts) {}

  void in_one_go() {
    Value* whole = rounded_down(left_from(parts_.first), plan_.lanes);
    main_loop(parts_.first, whole);
    if (plan_.lanes > 1) edge(b_.CreateAdd(parts_.first, whole), parts_.last);
  }

  /// Each round has a main loop and then an edge, so that there is one copy of each. Either may be empty.
  void in_rounds() {
    BasicBlock* before = b_.GetInsertBlock();
    BasicBlock* again = BasicBlock::Create(b_.getContext(), "round", before->getParent());
    BasicBlock* done = BasicBlock::Create(b_.getContext(), "row_done", before->getParent());
    b_.CreateBr(again);
    b_.SetInsertPoint(again);
    llvm::PHINode* column = b_.CreatePHI(b_.getInt64Ty(), 2);
    llvm::PHINode* pause = b_.CreatePHI(b_.getInt64Ty(), 2);
    Value* shortest_pause = b_.getInt64(plan_.tail_lanes);
    column->addIncoming(parts_.first, before);
    pause->addIncoming(shortest_pause, before);

    Value* left = left_from(column);
    Value* run = plan_.steady ? least(left, parts_.value_at(column, plan_.steady->length)) : left;
    Value* gap = gap_at(column, run);
    Value* is_aligned = b_.CreateIsNull(gap);
    Value* whole = b_.CreateSelect(is_aligned, rounded_down(run, plan_.lanes), b_.getInt64(0));
    main_loop(column, whole);

    // Where no run is long enough, looking for one less and less often keeps that cheap.
    constexpr std::uint64_t longest_pause = 256;
    Value* is_stuck = b_.CreateAnd(is_aligned, b_.CreateIsNull(whole));
    Value* rest =
        rounded_down(b_.CreateAdd(b_.CreateSub(run, whole), b_.getInt64(plan_.tail_lanes - 1)), plan_.tail_lanes);
    if (plan_.steady)
      rest = b_.CreateSelect(is_stuck, b_.CreateBinaryIntrinsic(llvm::Intrinsic::umax, rest, pause), rest);
    Value* from = b_.CreateAdd(column, whole);
    Value* to = b_.CreateAdd(from, least(b_.CreateSelect(is_aligned, rest, gap), left_from(from)));
    edge(from, to);

    Value* longer = least(b_.CreateShl(pause, 1), b_.getInt64(longest_pause));
    pause->addIncoming(b_.CreateSelect(is_stuck, longer, shortest_pause), b_.GetInsertBlock());
    column->addIncoming(to, b_.GetInsertBlock());
    b_.CreateCondBr(b_.CreateICmpNE(to, parts_.last), again, done);
    b_.SetInsertPoint(done);
  }

 private:
  Value* least(Value* a, Value* b) { return b_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, a, b); }
  Value* left_from(Value* column) { return b_.CreateSub(parts_.last, column); }
  Value* rounded_down(Value* count, unsigned lanes) { return b_.CreateAnd(count, ~std::uint64_t{lanes - 1}); }

  /// The items before the plan's store is aligned, if a run of that length is worth it.
  Value* gap_at(Value* column, Value* run) {
    if (!plan_.aligned) return b_.getInt64(0);
    const aligned_store& store = *plan_.aligned;
    const unsigned size = ir::size_of(kernel_.arrays[store.array].type);
    Value* base = b_.CreateUDiv(b_.CreatePtrToInt(parts_.bases[store.array], b_.getInt64Ty()), b_.getInt64(size));
    Value* element = b_.CreateAdd(base, b_.CreateSExt(parts_.value_at(column, store.index), b_.getInt64Ty()));
    Value* is_long = b_.CreateICmpUGE(run, b_.getInt64(static_cast<std::uint64_t>(store.shortest_row)));
    return b_.CreateSelect(is_long, b_.CreateAnd(b_.CreateNeg(element), store.bytes / size - 1), b_.getInt64(0));
  }

  void main_loop(Value* from, Value* count) {
    emit_count(b_, from, b_.CreateAdd(from, count), plan_.lanes,
               [&](Value* column) { parts_.main_vector(column, from); });
  }

  // A whole register that overlaps its neighbours costs less than a masked one, or than its items one by one.
  void edge(Value* from, Value* to) {
    const unsigned lanes = plan_.tail_lanes;
    if (lanes == 1) return emit_count(b_, from, to, 1, [&](Value* column) { parts_.edge_vector(column, 1, nullptr); });
    Value* width = b_.getInt64(lanes);
    const bool may_overlap = is_repeatable(kernel_);
    Value* overlaps = may_overlap ? b_.CreateICmpUGE(left_from(parts_.first), width) : b_.getFalse();
    const auto inside_row = [&](Value* column) {
      if (!may_overlap) return column;
      Value* sticks_out = b_.CreateAnd(overlaps, b_.CreateICmpULT(left_from(column), width));
      return b_.CreateSelect(sticks_out, b_.CreateSub(parts_.last, width), column);
    };
    if (!plan_.scalar_tail) {
      return emit_count(b_, from, to, lanes, [&](Value* column) {
        Value* left = b_.CreateSelect(overlaps, width, b_.CreateSub(to, column));
        const auto* known = llvm::dyn_cast<llvm::ConstantInt>(left);
        parts_.edge_vector(inside_row(column), lanes, known != nullptr && known->uge(lanes) ? nullptr : left);
      });
    }
    Value* singles = b_.CreateSelect(overlaps, to, b_.CreateAdd(from, rounded_down(b_.CreateSub(to, from), lanes)));
    emit_count(b_, from, singles, lanes,
               [&](Value* column) { parts_.edge_vector(inside_row(column), lanes, nullptr); });
    emit_count(b_, singles, to, 1, [&](Value* column) { parts_.edge_vector(column, 1, nullptr); });
  }

  llvm::IRBuilder<>& b_;
  const ir::function& kernel_;
  const lane_plan& plan_;
  const row_parts& parts_;
};

}  // namespace

void emit_count(llvm::IRBuilder<>& builder, Value* from, Value* to, unsigned step,
                llvm::function_ref<void(Value*)> body) {
  if (auto* known = llvm::dyn_cast<llvm::ConstantInt>(builder.CreateSub(to, from));
      known != nullptr && known->getSExtValue() <= 2 * std::int64_t{step}) {
    for (std::int64_t done = 0; done < known->getSExtValue(); done += step)
      body(builder.CreateAdd(from, llvm::ConstantInt::getSigned(from->getType(), done)));
    return;
  }
  BasicBlock* before = builder.GetInsertBlock();
  auto* again = BasicBlock::Create(builder.getContext(), "next", before->getParent());
  auto* done = BasicBlock::Create(builder.getContext(), "done", before->getParent());
  builder.CreateCondBr(builder.CreateICmpSLT(from, to), again, done);
  builder.SetInsertPoint(again);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt64Ty(), 2);
  index->addIncoming(from, before);
  body(index);
  Value* next = builder.CreateAdd(index, builder.getInt64(step));
  index->addIncoming(next, builder.GetInsertBlock());
  // Near the end of the 64-bit range `next` may wrap, but the distance does not.
  builder.CreateCondBr(builder.CreateICmpSGT(builder.CreateSub(to, next), builder.getInt64(0)), again, done);
  builder.SetInsertPoint(done);
}

void emit_row(llvm::IRBuilder<>& builder, const ir::function& kernel, const lane_plan& plan, const row_parts& parts) {
  row_emitter row(builder, kernel, plan, parts);
  if (plan.steady || (plan.aligned && plan.columns.size() == 0)) {
    row.in_rounds();
  } else {
    row.in_one_go();
  }
}

}  // namespace yoke::simd

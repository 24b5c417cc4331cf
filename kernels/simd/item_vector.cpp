// Control flow on vectors. A uniform condition is a real branch. A varying one narrows a mask, and code is skipped when
// no lane is left, so that uniform loads and stores inside it need no check of their own.

#include "simd/item_vector.hpp"

#include <llvm/IR/MDBuilder.h>

#include <algorithm>

#include "simd/lane_memory.hpp"
#include "simd/lane_values.hpp"

namespace yoke::simd {
namespace {

using namespace ir;
using llvm::BasicBlock;

class emitter {
 public:
  emitter(vector_builder& builder, const function& kernel, const item_inputs& inputs)
      : b_(builder),
        kernel_(kernel),
        inputs_(inputs),
        shape_(kernel),
        lanes_(find_uniformity(kernel, shape_, builder.lanes())),
        values_(builder, kernel, lanes_),
        memory_(builder, kernel, values_, inputs.bases, inputs.streams),
        variables_(kernel.size()) {}

  Value* formula() {
    for (id at = 0; at < kernel_.size(); ++at) straight(at, nullptr);
    return values_.first(kernel_.size() - 1);
  }

  void run(long_code& pieces, std::size_t heaviest_block) {
    pieces_ = &pieces;
    cuts_ = find_cuts(kernel_, shape_, heaviest_block);
    BasicBlock* done = b_.new_block("item_done");
    scopes_.push_back({.exit = done, .running = b_.lanes() > 1 ? mask_slot(inputs_.mask) : nullptr});
    block(0, kernel_.size(), inputs_.mask, done);
    b_.SetInsertPoint(done);
  }

 private:
  /// The item, or a loop. A masked loop keeps two masks on the stack, from which jumps remove their lanes.
  struct scope {
    BasicBlock* exit = nullptr;
    BasicBlock* next = nullptr;
    Value* running = nullptr;  ///< The lanes that are still in this pass.
    Value* looping = nullptr;  ///< The lanes that are still in the loop.
  };

  Value* mask_slot(Value* mask) {
    Value* slot = b_.local(b_.vector_type(scalar::boolean));
    b_.CreateStore(b_.solid(mask), slot);
    return slot;
  }
  Value* mask_in(Value* slot) { return b_.CreateLoad(b_.vector_type(scalar::boolean), slot); }

  /// Carries on if the condition holds, and goes to `otherwise` if not.
  void continue_if(Value* condition, BasicBlock* otherwise) {
    BasicBlock* next = b_.new_block("go_on");
    b_.CreateCondBr(condition, next, otherwise);
    b_.SetInsertPoint(next);
  }

  /// Emits the instructions from `from` up to `to`, then goes to `after`.
  void block(id from, id to, Value* mask, BasicBlock* after) {
    for (id at = from; at < to; ++at) {
      const op code = kernel_[at].code;
      if (is_jump(code)) {
        b_.CreateBr(jump(at, mask, after));
        return;
      }
      if (cuts_[at].begins) pieces_->begin_piece(b_);
      if (code == op::loop_test) {
        mask = test(at, mask);
      } else if (code == op::if_begin || code == op::loop_begin) {
        code == op::if_begin ? branch(at, mask) : loop(at, mask);
        if (loses_lanes(at) && shape_.end(at) + 1 < to) {
          mask = b_.both(mask, mask_in(scopes_.back().running));
          continue_if(b_.any(mask), after);
        }
        at = shape_.end(at);
      } else {
        straight(at, mask);
      }
      if (cuts_[at].ends) pieces_->end_piece(b_);
    }
    b_.CreateBr(after);
  }

  /// Whether some lanes may jump out of a construct while others carry on after it.
  [[nodiscard]] bool loses_lanes(id construct) const {
    for (id at = construct; at < shape_.end(construct); ++at) {
      const op code = kernel_[at].code;
      if (is_jump(code) && lanes_.masked[at] && (code == op::finish || shape_.loop_of(at) < construct)) return true;
    }
    return false;
  }

  BasicBlock* jump(id at, Value* mask, BasicBlock* after) {
    const op code = kernel_[at].code;
    const scope& target = code == op::finish ? scopes_.front() : scopes_.back();
    if (!lanes_.masked[at]) return code == op::continue_loop ? target.next : target.exit;

    Value* others = b_.CreateNot(b_.solid(mask));
    const auto remove_from = [&](Value* slot) {
      if (slot != nullptr) b_.CreateStore(b_.CreateAnd(mask_in(slot), others), slot);
    };
    for (const scope& left : std::span(&target, &scopes_.back() + 1)) {
      remove_from(left.running);
      if (code != op::continue_loop) remove_from(left.looping);
    }
    return after;
  }

  void branch(id at, Value* mask) {
    if (kernel_[at].is_rare()) return rare_branch(at, mask);
    const id condition = kernel_[at].a;
    const id middle = shape_.middle(at);
    if (values_.shape(condition).uniform()) {
      BasicBlock* otherwise = b_.new_block("else");
      BasicBlock* joined = b_.new_block("if_done");
      continue_if(values_.first(condition), otherwise);
      block(at + 1, middle, mask, joined);
      b_.SetInsertPoint(otherwise);
      block(middle + 1, shape_.end(at), mask, joined);
      b_.SetInsertPoint(joined);
      return;
    }
    BasicBlock* joined = b_.new_block("if_done");
    if (mask == nullptr && guards_the_kernel(at)) {
      BasicBlock* mixed = b_.new_block("mixed");
      continue_if(b_.all(values_.all(condition)), mixed);
      block(at + 1, middle, nullptr, joined);
      b_.SetInsertPoint(mixed);
    }
    masked_side(at + 1, middle, b_.both(mask, values_.all(condition)));
    masked_side(middle + 1, shape_.end(at), b_.both(mask, b_.CreateNot(values_.all(condition))));
    b_.CreateBr(joined);
    b_.SetInsertPoint(joined);
  }

  /// An outermost branch on the indices alone mostly keeps out a border, so its side is worth a copy with no mask.
  [[nodiscard]] bool guards_the_kernel(id branch) const {
    constexpr id longest_copy = 300;
    return shape_.parent(branch) == none && shape_.middle(branch) - branch <= longest_copy &&
           std::none_of(&kernel_[0], &kernel_[branch], [](const instruction& in) { return in.code == op::load; });
  }

  void masked_side(id from, id to, Value* mask) {
    constexpr id cheaper_than_a_branch = 16;
    if (from == to) return;
    BasicBlock* done = b_.new_block("side_done");
    // A short side runs even with no lane on, if that is harmless.
    const bool harmless =
        to - from <= cheaper_than_a_branch && std::none_of(&kernel_[from], &kernel_[to], [](const instruction& in) {
          return is_access(in.code) || in.code == op::require || in.code == op::loop_begin || in.code == op::sqrt ||
                 in.code == op::divide;
        });
    if (!harmless) continue_if(b_.any(mask), done);
    block(from, to, mask, done);
    b_.SetInsertPoint(done);
  }

  void loop(id at, Value* mask) {
    const bool masked = lanes_.masked[at];
    // Only jumps and a varying test change the masks, and without jumps the two are the same.
    const bool jumps = shape_.breaks(at) || shape_.continues(at) || shape_.finishes(at);
    const scope own{b_.new_block("loop_done"), b_.new_block("loop_next"), masked ? mask_slot(mask) : nullptr,
                    masked ? mask_slot(mask) : nullptr};
    BasicBlock* top = b_.new_block("loop");
    b_.CreateBr(top);
    b_.SetInsertPoint(top);
    if (masked) {
      mask = mask_in(own.looping);
      b_.CreateStore(mask, own.running);
    }
    scopes_.push_back(own);
    block(at + 1, shape_.middle(at), mask, own.next);
    b_.SetInsertPoint(own.next);
    if (masked) mask = mask_in(own.looping);
    if (masked && jumps) continue_if(b_.any(mask), own.exit);
    block(shape_.middle(at) + 1, shape_.end(at), mask, top);
    if (inputs_.loop_lanes.contains(at)) b_.ask_to_vectorise(inputs_.loop_lanes.at(at));
    scopes_.pop_back();
    b_.SetInsertPoint(own.exit);
  }

  Value* test(id at, Value* mask) {
    const id condition = kernel_[at].a;
    const scope& own = scopes_.back();
    if (values_.shape(condition).uniform()) {
      continue_if(values_.first(condition), own.exit);
      return mask;
    }
    mask = b_.both(mask, values_.all(condition));
    b_.CreateStore(mask, own.looping);
    b_.CreateStore(mask, own.running);
    continue_if(b_.any(mask), own.exit);
    return mask;
  }

  /// A value in the form in which a variable keeps it.
  Value* kept(id variable, id value) {
    return values_.shape(variable).varying() ? values_.all(value) : values_.first(value);
  }
  Value* content(id variable) {
    const scalar type = kernel_[variable].type;
    return b_.CreateLoad(values_.shape(variable).varying() ? b_.vector_type(type) : b_.scalar_type(type),
                         variables_[variable]);
  }

  void assign(id at, Value* mask) {
    const instruction& in = kernel_[at];
    Value* value = kept(in.a, in.b);
    if (lanes_.masked[at] && mask != nullptr) value = masked_update(in, value, mask);
    b_.CreateStore(value, variables_[in.a]);
  }

  Value* masked_update(const instruction& set, Value* value, Value* mask) {
    Value* before = content(set.a);
    // A mask's lanes are -1, so counting under it is one subtraction. The get must still be the variable's content.
    const instruction& sum = kernel_[set.b];
    const bool counts = sum.code == op::add && is_integer(sum.type) && kernel_[sum.a].code == op::get &&
                        kernel_[sum.a].a == set.a && kernel_.is_constant(sum.b) && kernel_[sum.b].immediate == 1 &&
                        unchanged_since(sum.a, set);
    if (counts) return b_.CreateSub(before, b_.CreateSExtOrTrunc(mask, before->getType()));
    return b_.blend(mask, value, before);
  }

  /// Whether nothing between a get and a later set in its loop can have changed the variable.
  [[nodiscard]] bool unchanged_since(id get, const instruction& set) const {
    return std::none_of(&kernel_[get], &set, [&](const instruction& in) {
      return in.code == op::loop_begin || (in.code == op::set && in.a == set.a);
    });
  }

  Value* from_word(scalar type, Value* word) {
    return b_.CreateBitCast(b_.CreateTrunc(word, b_.getIntNTy(bits_of(type))), b_.scalar_type(type));
  }

  void require(const instruction& in, Value* mask) {
    if (in.b != none) mask = b_.lanes() == 1 ? values_.first(in.b) : b_.both(mask, values_.all(in.b));
    Value* fails = nullptr;
    if (values_.shape(in.a).uniform()) {
      fails = b_.CreateICmpUGE(values_.first(in.a), values_.first(in.c));
      if (in.b != none) fails = b_.CreateAnd(fails, b_.lanes() == 1 ? mask : b_.any(mask));
    } else {
      fails = values_.any_outside(in.a, in.c, mask);
    }
    leave_rarely(fails, inputs_.give_up);
  }

  void leave_rarely(Value* condition, BasicBlock* to) {
    constexpr std::uint32_t usual_weight = 1 << 20;
    BasicBlock* next = b_.new_block("go_on");
    b_.CreateCondBr(condition, to, next, llvm::MDBuilder(b_.getContext()).createBranchWeights(1, usual_weight));
    b_.SetInsertPoint(next);
  }

  /// A branch that is taken only for a fault, and has no second side.
  void rare_branch(id at, Value* mask) {
    const id condition = kernel_[at].a;
    const bool is_uniform = values_.shape(condition).uniform();
    if (!is_uniform) mask = b_.both(mask, values_.all(condition));
    BasicBlock* taken = b_.new_block("rare");
    leave_rarely(is_uniform ? values_.first(condition) : b_.any(mask), taken);
    BasicBlock* joined = b_.GetInsertBlock();
    b_.SetInsertPoint(taken);
    block(at + 1, shape_.middle(at), mask, joined);
    b_.SetInsertPoint(joined);
  }

  void straight(id at, Value* mask) {
    const instruction& in = kernel_[at];
    switch (in.code) {
      case op::constant: return values_.define(at, from_word(in.type, b_.getInt64(in.immediate)));
      case op::argument: return values_.define(at, from_word(in.type, inputs_.values[in.immediate]));
      case op::index: return values_.define(at, inputs_.index[in.immediate]);
      case op::lookup: return values_.define(at, memory_.lookup(at));
      case op::load: return values_.define(at, memory_.load(at, mask));
      case op::store: return memory_.store(at, mask);
      case op::worker: return values_.define(at, b_.getInt64(0));
      case op::expecting:
      case op::barrier: return;  // Lanes keep in step.
      case op::clear: return memory_.clear(at);
      case op::require: return require(in, mask);
      case op::get: return values_.define(at, content(in.a));
      case op::set: return assign(at, mask);
      case op::variable: {
        Value* start = kept(at, in.a);
        variables_[at] = b_.local(start->getType());
        b_.CreateStore(start, variables_[at]);
        return;
      }
      default: return is_atomic(in.code) ? values_.define(at, memory_.update(at, mask)) : values_.compute(at);
    }
  }

  vector_builder& b_;
  const function& kernel_;
  const item_inputs& inputs_;
  const outline shape_;
  const uniformity lanes_;
  lane_values values_;
  lane_memory memory_;
  std::vector<Value*> variables_;
  std::vector<scope> scopes_;
  long_code* pieces_ = nullptr;
  std::vector<cut> cuts_;
};

}  // namespace

void emit_item_vector(vector_builder& builder, const function& kernel, const item_inputs& inputs, long_code& pieces,
                      std::size_t heaviest_block) {
  emitter(builder, kernel, inputs).run(pieces, heaviest_block);
}

Value* emit_formula(vector_builder& builder, const function& formula, const item_inputs& inputs) {
  return emitter(builder, formula, inputs).formula();
}

}  // namespace yoke::simd

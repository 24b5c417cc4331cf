#include "ptx/thread_code.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "ir/outline.hpp"
#include "ptx/thread_memory.hpp"
#include "tiles/tiling.hpp"

namespace yoke::ptx {
namespace {

using namespace ir;
using llvm::BasicBlock;

/// The special registers of each of the IR's dimensions.
struct grid_registers {
  llvm::Intrinsic::ID thread, threads, block, blocks;
};
constexpr std::array<grid_registers, dimensions> registers_of{
    {{llvm::Intrinsic::nvvm_read_ptx_sreg_tid_z, llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_z,
      llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_z, llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_z},
     {llvm::Intrinsic::nvvm_read_ptx_sreg_tid_y, llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_y,
      llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_y, llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_y},
     {llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x,
      llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x, llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_x}}};

llvm::Type* type_of(const word& argument, llvm::LLVMContext& context) {
  if (argument.what == word::kind::address) return llvm::PointerType::get(context, global_space);
  return llvm::Type::getInt64Ty(context);
}

/// Two blocks on a multiprocessor cover each other's barriers. Unless it is told, the assembler may take a few
/// registers too many for that.
void ask_for_two_blocks(llvm::Function& entry, std::int64_t threads) {
#if LLVM_VERSION_MAJOR >= 21
  entry.addFnAttr("nvvm.maxntid", std::to_string(threads));
  entry.addFnAttr("nvvm.minctasm", "2");
#else
  llvm::LLVMContext& context = entry.getContext();
  const auto number = [&](std::int64_t value) {
    return llvm::ConstantAsMetadata::get(llvm::ConstantInt::getSigned(llvm::Type::getInt32Ty(context), value));
  };
  entry.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(
          llvm::MDNode::get(context, {llvm::ValueAsMetadata::get(&entry), llvm::MDString::get(context, "maxntidx"),
                                      number(threads), llvm::MDString::get(context, "minctasm"), number(2)}));
#endif
}

llvm::Function* declare_entry(llvm::Module& module, const thread_plan& plan) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Type*> types;
  for (std::size_t k = 0; k < std::min(plan.words.size(), most_parameters); ++k)
    types.push_back(type_of(plan.words[k], context));
  auto* const entry = llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false),
                                             llvm::GlobalValue::ExternalLinkage, entry_name, module);
  entry->setCallingConv(llvm::CallingConv::PTX_Kernel);
  entry->addFnAttr(llvm::Attribute::NoUnwind);
  entry->addFnAttr(llvm::Attribute::Convergent);
  entry->addFnAttr("no-builtins");
  const auto is_variable = [](const instruction& in) { return in.code == op::variable; };
  constexpr std::int64_t many_variables = 64;
  if (is_tiled(plan.code) && std::ranges::count_if(plan.code.code, is_variable) >= many_variables)
    ask_for_two_blocks(*entry, plan.team_workers);
  // With `noalias`, LLVM may move accesses across a barrier.
  const std::vector<bool> written = written_arrays(plan.code);
  for (unsigned k = 0; k < types.size(); ++k) {
    if (types[k]->isPointerTy() && (plan.team_workers <= 1 || !written[plan.words[k].of]))
      entry->addParamAttr(k, llvm::Attribute::NoAlias);
  }
  return entry;
}

std::vector<Value*> read_words(llvm_code::code_builder& out, llvm::Function& entry, const thread_plan& plan) {
  std::vector<Value*> words;
  for (llvm::Argument& parameter : entry.args()) words.push_back(&parameter);
  if (words.size() == plan.words.size()) return words;
  llvm::Type* const type = llvm::ArrayType::get(out.getInt64Ty(), plan.words.size() - most_parameters);
  auto* const further = new llvm::GlobalVariable(*entry.getParent(), type, false, llvm::GlobalValue::ExternalLinkage,
                                                 llvm::Constant::getNullValue(type), further_words_name, nullptr,
                                                 llvm::GlobalValue::NotThreadLocal, global_space, true);
  for (std::size_t k = most_parameters; k < plan.words.size(); ++k) {
    words.push_back(out.CreateLoad(type_of(plan.words[k], out.getContext()),
                                   out.CreateConstGEP1_64(out.getInt64Ty(), further, k - most_parameters)));
  }
  return words;
}

class thread_writer {
 public:
  thread_writer(llvm::Function& entry, const thread_plan& plan)
      : plan_(plan),
        kernel_(plan.code),
        shape_(kernel_),
        b_(BasicBlock::Create(entry.getContext(), "start", &entry)),
        words_(read_words(b_, entry, plan)),
        memory_(b_, plan, words_),
        values_(kernel_.size()),
        end_(b_.new_block("end")) {
    for (std::size_t k = 0; k < words_.size(); ++k) word_at_[{plan.words[k].what, plan.words[k].of}] = words_[k];
  }

  void run() {
    find_item();
    for (id at = 0; at < kernel_.size(); ++at) {
      if (is_control(kernel_[at].code)) {
        control(at);
      } else if (is_tiled_ && is_access(kernel_[at].code) && kernel_[at].c != none) {
        access_in_run(at);
      } else {
        values_[at] = is_pure(kernel_[at].code) ? pure(at) : effect(kernel_[at]);
      }
    }
    go_on_at(end_, end_);
    b_.CreateRetVoid();
  }

 private:
  /// The blocks of a branch's `else` or a loop's step, of what follows it, and of a loop's start.
  struct construct {
    BasicBlock* middle;
    BasicBlock* after;
    BasicBlock* head = nullptr;
  };

  Value* special(llvm::Intrinsic::ID which) { return b_.CreateIntrinsic(which, {}, llvm::ArrayRef<Value*>()); }
  Value* low(Value* number) { return b_.CreateTrunc(number, b_.getInt32Ty()); }

  void barrier() {
#if LLVM_VERSION_MAJOR >= 21
    b_.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all, {}, {b_.getInt32(0)});
#else
    special(llvm::Intrinsic::nvvm_barrier0);
#endif
  }

  // One command has fewer than 2³¹ threads in each dimension, so only the box's first index may need 64 bits.
  void find_item() {
    indices_.fill(b_.getInt64(0));
    Value* is_inside = b_.getTrue();
    for (unsigned d = dimensions - kernel_.rank; d < dimensions; ++d) {
      const auto [thread, threads, block, blocks] = registers_of[d];
      Value* offset = special(block);
      if (plan_.team_workers == 0) {
        offset = b_.CreateNSWAdd(b_.CreateNSWMul(offset, special(threads)), special(thread));
        is_inside = b_.CreateAnd(is_inside, b_.CreateICmpULT(offset, low(word_at_[{word::kind::extent, d}])));
      }
      Value* const first = word_at_[{word::kind::first, d}];
      indices_[d] = kernel_.compact ? b_.CreateSExt(b_.CreateNSWAdd(low(first), offset), b_.getInt64Ty())
                                    : b_.CreateAdd(first, b_.CreateZExt(offset, b_.getInt64Ty()));
    }
    leave_unless(is_inside, end_);
  }

  Value* from_word(scalar type, Value* bits) {
    return b_.CreateBitCast(b_.CreateTrunc(bits, b_.getIntNTy(bits_of(type))), b_.scalar_type(type));
  }

  /// LLVM would turn a change of the highest bit into `abs` or `neg`, and a card's do not keep the bits of a NaN.
  Value* bits_of_float(Value* number) {
    const bool is_long = number->getType()->isDoubleTy();
    auto* const type = llvm::FunctionType::get(b_.getIntNTy(is_long ? 64 : 32), {number->getType()}, false);
    llvm::CallInst* const moved = b_.CreateCall(
        llvm::InlineAsm::get(type, is_long ? "mov.b64 $0, $1;" : "mov.b32 $0, $1;", is_long ? "=l,d" : "=r,f", false),
        {number});
    moved->setDoesNotAccessMemory();
    moved->setDoesNotThrow();
    moved->addFnAttr(llvm::Attribute::WillReturn);
    return moved;
  }

  Value* copy_sign(Value* size, Value* sign) {
    const llvm::APInt highest = llvm::APInt::getSignMask(size->getType()->getScalarSizeInBits());
    Value* const low_bits = b_.CreateAnd(bits_of_float(size), ~highest);
    return b_.CreateBitCast(b_.CreateOr(low_bits, b_.CreateAnd(bits_of_float(sign), highest)), size->getType());
  }

  Value* of(id at) { return at == none ? nullptr : values_[at]; }
  Value* as_index(id at) { return b_.convert(scalar::i64, kernel_[at].type, values_[at]); }

  Value* word_for(const instruction& argument) {
    if (!is_tile_value(argument)) return word_at_[{word::kind::value, argument.immediate}];
    switch (const auto [what, which] = tile_value::in_slot(argument.immediate); what) {
      case tile_value::kind::first: return word_at_[{word::kind::first, which}];
      case tile_value::kind::extent: return word_at_[{word::kind::extent, which}];
      case tile_value::kind::group: return b_.CreateZExt(special(registers_of[which].block), b_.getInt64Ty());
      case tile_value::kind::groups: return b_.CreateZExt(special(registers_of[which].blocks), b_.getInt64Ty());
      default: return memory_.address_of(which);
    }
  }

  /// A run of a tiled function is one access: at its first load, or its last store.
  void access_in_run(id at) {
    const instruction& in = kernel_[at];
    const id place = place_in_run(kernel_, at);
    if (in.code == op::load && place == 0)
      std::ranges::copy(memory_.load_run(in.immediate, as_index(in.a)), values_.begin() + at);
    if (in.code == op::load || place + 1 < run_length(in.type)) return;
    std::vector<Value*> run;
    for (id each = at - place; each <= at; ++each) run.push_back(of(kernel_[each].b));
    memory_.store_run(in.immediate, as_index(in.a), run);
  }

  Value* pure(id at) {
    const instruction& in = kernel_[at];
    switch (in.code) {
      case op::constant: return from_word(in.type, b_.getInt64(in.immediate));
      case op::argument: return from_word(in.type, word_for(in));
      case op::index: return indices_[in.immediate];
      case op::worker: return b_.CreateZExt(special(registers_of[column_dimension].thread), b_.getInt64Ty());
      case op::lookup: return memory_.look_up(in.immediate, as_index(in.a));
      case op::expecting: return of(in.a);
      case op::bit_cast:
        return is_float(kernel_[in.a].type) ? bits_of_float(of(in.a))
                                            : b_.CreateBitCast(of(in.a), b_.scalar_type(in.type));
      case op::copysign: return copy_sign(of(in.a), of(in.b));
      case op::mul_hi:
        if (size_of(in.type) < 8) return b_.operate(in.code, in.type, in.type, of(in.a), of(in.b));
        // Given a product of 128 bits, LLVM might widen a loop's counter to those.
        return b_.CreateIntrinsic(is_signed(in.type) ? llvm::Intrinsic::nvvm_mulhi_ll : llvm::Intrinsic::nvvm_mulhi_ull,
                                  {}, {of(in.a), of(in.b)});
      default: return b_.operate(in.code, in.type, kernel_[in.a].type, of(in.a), of(in.b), of(in.c));
    }
  }

  Value* effect(const instruction& in) {
    const auto load = [&] { return memory_.load(in.immediate, as_index(in.a)); };
    const auto zero = [&] { return llvm::Constant::getNullValue(b_.scalar_type(in.type)); };
    switch (in.code) {
      case op::load: return in.b == none ? load() : b_.either(of(in.b), load, zero);
      case op::get: return b_.CreateLoad(b_.scalar_type(in.type), of(in.a));
      case op::variable: return b_.CreateStore(of(in.a), b_.local(b_.scalar_type(in.type)))->getPointerOperand();
      case op::set: b_.CreateStore(of(in.b), of(in.a)); break;
      case op::store: memory_.store(in.immediate, as_index(in.a), of(in.b)); break;
      case op::clear: memory_.clear(in.immediate); break;
      case op::barrier: barrier(); break;
      default:
        if (!is_atomic(in.code)) throw std::logic_error("no PTX for " + std::string(name_of(in.code)));
        return memory_.atomic(in.code, in.immediate, as_index(in.a), of(in.b),
                              in.code == op::atomic_compare_exchange ? of(kernel_[in.b].b) : nullptr);
    }
    return nullptr;
  }

  /// Ends the present block with a jump, and writes on in `next`.
  void go_on_at(BasicBlock* target, BasicBlock* next) {
    b_.CreateBr(target);
    b_.SetInsertPoint(next);
  }

  void leave_unless(Value* condition, BasicBlock* otherwise, llvm::MDNode* weights = nullptr) {
    BasicBlock* const next = b_.new_block("holds");
    b_.CreateCondBr(condition, next, otherwise, weights);
    b_.SetInsertPoint(next);
  }

  void control(id at) {
    const instruction& in = kernel_[at];
    if (in.code == op::if_begin || in.code == op::loop_begin) {
      construct& own = constructs_[at] = {b_.new_block("middle"), b_.new_block("after")};
      llvm::MDNode* const rarely = llvm::MDBuilder(b_.getContext()).createBranchWeights(1, (1U << 20) - 1);
      if (in.code == op::if_begin) return leave_unless(of(in.a), own.middle, in.is_rare() ? rarely : nullptr);
      own.head = b_.new_block("loop");
      return go_on_at(own.head, own.head);
    }
    if (in.code == op::finish) return go_on_at(end_, b_.new_block("unreached"));
    const auto [middle, after, head] = constructs_[is_jump(in.code) ? shape_.loop_of(at) : shape_.parent(at)];
    switch (in.code) {
      case op::else_begin: return go_on_at(after, middle);
      case op::if_end: return go_on_at(after, after);
      case op::loop_test: return leave_unless(of(in.a), after);
      case op::loop_next: return go_on_at(middle, middle);
      case op::loop_end: return go_on_at(head, after);
      default: return go_on_at(in.code == op::break_loop ? after : middle, b_.new_block("unreached"));
    }
  }

  const thread_plan& plan_;
  const function& kernel_;
  const outline shape_;
  const bool is_tiled_ = is_tiled(kernel_);
  llvm_code::code_builder b_;
  const std::vector<Value*> words_;
  thread_memory memory_;
  std::vector<Value*> values_;
  BasicBlock* end_;
  std::map<std::pair<word::kind, std::uint64_t>, Value*> word_at_;
  std::array<Value*, dimensions> indices_{};
  std::map<id, construct> constructs_;
};

}  // namespace

void add_entry(llvm::Module& module, const thread_plan& plan) {
  thread_writer(*declare_entry(module, plan), plan).run();
}

}  // namespace yoke::ptx

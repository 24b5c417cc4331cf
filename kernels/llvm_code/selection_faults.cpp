#include "llvm_code/selection_faults.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace yoke::llvm_code {
namespace {

/// LLVM takes `x < 0 ? x : 0` for a minimum, and those of PTX and Arm put -0 below +0. It does not look through a
/// `freeze`, which costs nothing.
void hide_choice_of_zeros(llvm::SelectInst& choice) {
  const auto is_not_zero = [](const llvm::Value* operand) {
    return llvm::isa<llvm::ConstantFP>(operand) && !llvm::cast<llvm::ConstantFP>(operand)->isZero();
  };
  auto* const test = llvm::dyn_cast<llvm::FCmpInst>(choice.getCondition());
  if (test != nullptr && llvm::none_of(test->operand_values(), is_not_zero))
    choice.setCondition(llvm::IRBuilder<>(&choice).CreateFreeze(test));
}

/// LLVM 19 converts a signed bit that is set to +1.
void spell_out_signed_bit(llvm::SIToFPInst& conversion) {
  if (!conversion.getSrcTy()->isIntegerTy(1)) return;
  llvm::Type* const type = conversion.getType();
  conversion.replaceAllUsesWith(
      llvm::IRBuilder<>(&conversion)
          .CreateSelect(conversion.getOperand(0), llvm::ConstantFP::get(type, -1), llvm::ConstantFP::get(type, 0)));
}

/// LLVM 18 rotates 64 bits in PTX by two shifts, and does not reduce their count. This form it leaves alone.
void spell_out_rotation(llvm::IntrinsicInst& call) {
  const bool is_left = call.getIntrinsicID() == llvm::Intrinsic::fshl;
  if ((!is_left && call.getIntrinsicID() != llvm::Intrinsic::fshr) || !call.getType()->isIntegerTy(64) ||
      llvm::isa<llvm::Constant>(call.getArgOperand(2)))
    return;
  llvm::IRBuilder<> b(&call);
  llvm::Value* const high = call.getArgOperand(0);
  llvm::Value* const low = call.getArgOperand(1);
  llvm::Value* const count = b.CreateAnd(call.getArgOperand(2), 63);
  llvm::Value* const rest = b.CreateXor(count, 63);
  llvm::Value* const upper = is_left ? b.CreateShl(high, count) : b.CreateShl(b.CreateShl(high, 1), rest);
  llvm::Value* const lower = is_left ? b.CreateLShr(b.CreateLShr(low, 1), rest) : b.CreateLShr(low, count);
  call.replaceAllUsesWith(b.CreateOr(upper, b.CreateFreeze(lower)));
}

}  // namespace

void avoid_selection_faults(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& each : llvm::instructions(function)) {
      if (auto* const choice = llvm::dyn_cast<llvm::SelectInst>(&each)) hide_choice_of_zeros(*choice);
      if (auto* const conversion = llvm::dyn_cast<llvm::SIToFPInst>(&each)) spell_out_signed_bit(*conversion);
      if (auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&each); call != nullptr && LLVM_VERSION_MAJOR == 18)
        spell_out_rotation(*call);
    }
  }
}

}  // namespace yoke::llvm_code

#include "simd/module.hpp"

#include <llvm/IR/Module.h>

#include <cstddef>
#include <utility>

#include "simd/item_vector.hpp"
#include "simd/row_loops.hpp"

namespace yoke::simd {
namespace {

using namespace ir;

/// Each array's place in the scratch memory, if it is there, and at the end that memory's size. The first few kilobytes
/// of private arrays stay on the stack, from where LLVM can move them to registers.
std::vector<std::optional<std::size_t>> scratch_layout(const function& kernel, const lane_plan& plan) {
  std::size_t stack_left = 8192;
  std::size_t used = 0;
  std::vector<std::optional<std::size_t>> places;
  for (const array_info& array : kernel.arrays) {
    const std::size_t bytes =
        static_cast<std::size_t>(array.private_count) * size_of(array.type) * (array.of_team ? 1 : plan.lanes);
    places.emplace_back();
    if (!array.is_private()) continue;
    if (bytes <= stack_left) {
      stack_left -= bytes;
    } else {
      places.back() = std::exchange(used, used + (bytes + bytes_in_a_line - 1) / bytes_in_a_line * bytes_in_a_line);
    }
  }
  places.emplace_back(used);
  return places;
}

/// The loops over a box, around the code for a vector of items.
class entry_builder {
 public:
  entry_builder(llvm::Module& module, const std::string& name, const function& kernel, const lane_plan& plan)
      : kernel_(kernel), plan_(plan), b_(module.getContext()), bases_(kernel.arrays.size()) {
    llvm::Type* pointer = b_.getPtrTy();
    auto* entry = llvm::Function::Create(
        llvm::FunctionType::get(b_.getInt8Ty(), {pointer, pointer, pointer, pointer, pointer}, false),
        llvm::Function::ExternalLinkage, name, module);
    entry->setDoesNotThrow();
    entry->addParamAttr(3, llvm::Attribute::NoAlias);
    // A large frame must not step over the stack's guard page.
    entry->addFnAttr("probe-stack", "inline-asm");
    // Only with a frame pointer does LLVM align the vectors that it spills, which otherwise straddle cache lines.
    entry->addFnAttr("frame-pointer", "all");
    b_.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", entry));

    const auto field = [&](llvm::Type* type, unsigned argument, std::size_t offset) {
      return b_.CreateLoad(type, b_.CreateConstGEP1_64(b_.getInt8Ty(), entry->getArg(argument), offset));
    };
    for (const instruction& in : kernel.code) {
      if (in.code != op::argument) continue;
      values_.resize(std::max<std::size_t>(values_.size(), in.immediate + 1));
      values_[in.immediate] = field(b_.getInt64Ty(), 0, in.immediate * sizeof(std::uint64_t));
    }
    const auto in_scratch = scratch_layout(kernel, plan);
    for (std::size_t k = 0; k < bases_.size(); ++k) {
      const array_info& array = kernel.arrays[k];
      if (const std::optional<std::size_t> place = in_scratch[k]) {
        bases_[k] = b_.CreateConstGEP1_64(b_.getInt8Ty(), entry->getArg(3), *place);
      } else if (array.of_team) {
        llvm::AllocaInst* elements = b_.CreateAlloca(b_.getIntNTy(bits_of(array.type)),
                                                     b_.getInt64(static_cast<std::uint64_t>(array.private_count)));
        elements->setAlignment(llvm::Align(bytes_in_a_line));
        bases_[k] = elements;
      } else if (!array.is_private()) {
        bases_[k] = field(pointer, 1, k * sizeof(detail::memory) + offsetof(detail::memory, data));
      }
    }
    for (std::size_t k = 0; k < plan.field_offsets.size(); ++k) {
      if (const std::optional<std::int64_t> offset = plan.field_offsets[k])
        bases_[k] =
            b_.CreateConstGEP1_64(b_.getInt8Ty(), bases_[kernel.arrays[k].alias], static_cast<std::uint64_t>(*offset));
    }
    for (unsigned d = 0; d < dimensions; ++d) {
      first_[d] = field(b_.getInt64Ty(), 2, offsetof(box, first) + d * sizeof(std::int64_t));
      last_[d] = field(b_.getInt64Ty(), 2, offsetof(box, last) + d * sizeof(std::int64_t));
    }
    if (plan.columns.size() != 0) {
      first_[column_dimension] = llvm::ConstantInt::getSigned(b_.getInt64Ty(), plan.columns.first);
      last_[column_dimension] = llvm::ConstantInt::getSigned(b_.getInt64Ty(), plan.columns.last);
    }
  }

  void build_general() {
    const auto at_column = [&](Value* column, const function& formula) {
      index_[column_dimension] = index_[run_start] = column;
      vector_builder scalars(b_.GetInsertBlock(), 1, 1, plan_.mask_bits);
      Value* result = emit_formula(scalars, formula, {index_, values_, bases_, plan_.loop_lanes, nullptr});
      b_.SetInsertPoint(scalars.GetInsertBlock());
      return result;
    };
    const auto in_main_loop = [&](Value* column, Value* start) {
      index_[column_dimension] = column;
      index_[run_start] = start;
      items(plan_.steady ? plan_.steady->kernel : kernel_, plan_.lanes, nullptr, plan_.streams);
    };
    const auto at_edge = [&](Value* column, unsigned lanes, Value* left) {
      index_[column_dimension] = column;
      items(kernel_, lanes, left);
    };
    along(0, 1, [&] {
      along(row_dimension, 1, [&] {
        emit_row(b_, kernel_, plan_,
                 {first_[column_dimension], last_[column_dimension], bases_, at_column, in_main_loop, at_edge});
      });
    });
    finish();
  }

  void build_for_teams() {
    along(0, 1,
          [&] { along(row_dimension, 1, [&] { along(column_dimension, 1, [&] { items(kernel_, plan_.lanes); }); }); });
    finish();
  }

  // Rows are innermost, so that what they share stays in the cache from tile to tile as well.
  void build_jammed() {
    along(0, 1, [&] {
      along(column_dimension, plan_.jammed_lanes,
            [&] { along(row_dimension, plan_.rows, [&] { items(kernel_, plan_.jammed_lanes); }); });
    });
    finish();
  }

 private:
  void finish() {
    b_.CreateRet(b_.getInt8(1));
    pieces_.extract();
  }

  void along(unsigned dimension, unsigned step, llvm::function_ref<void()> body) {
    if (dimension < dimensions - kernel_.rank) return body();
    emit_count(b_, first_[dimension], last_[dimension], step, [&](Value* index) {
      index_[dimension] = index;
      body();
    });
  }

  /// A block that ends the call at the present indices.
  llvm::BasicBlock* giving_up() {
    llvm::Function* entry = b_.GetInsertBlock()->getParent();
    llvm::IRBuilder<> out(llvm::BasicBlock::Create(b_.getContext(), "give_up", entry));
    for (unsigned d = 0; d < dimensions; ++d) {
      out.CreateStore(index_[d] != nullptr ? index_[d] : first_[d],
                      out.CreateConstGEP1_64(out.getInt64Ty(), entry->getArg(4), d));
    }
    out.CreateRet(out.getInt8(0));
    return out.GetInsertBlock();
  }

  /// With `left`, only that many lanes are on.
  void items(const function& code, unsigned lanes, Value* left = nullptr, bool streams = false) {
    vector_builder vectors(b_.GetInsertBlock(), lanes, plan_.tail_lanes, plan_.mask_bits);
    item_inputs inputs{index_, values_, bases_, plan_.loop_lanes, giving_up(), nullptr, streams};
    if (left != nullptr) {
      Value* limit = vectors.splat(vectors.CreateTrunc(left, vectors.getInt32Ty()));
      inputs.mask = vectors.to_mask(vectors.CreateICmpSLT(vectors.ramp(vectors.getInt32(0), 1), limit));
    }
    emit_item_vector(vectors, code, inputs, pieces_, plan_.heaviest_block);
    b_.SetInsertPoint(vectors.GetInsertBlock());
  }

  const function& kernel_;
  const lane_plan& plan_;
  llvm::IRBuilder<> b_;
  std::vector<Value*> values_;
  std::vector<Value*> bases_;
  std::array<Value*, dimensions> first_{};
  std::array<Value*, dimensions> last_{};
  std::array<Value*, dimensions + 1> index_{};
  long_code pieces_;
};

}  // namespace

std::size_t scratch_bytes(const function& kernel, const lane_plan& plan) {
  return scratch_layout(plan.rewritten ? *plan.rewritten : kernel, plan).back().value_or(0);
}

std::unique_ptr<llvm::Module> build_module(llvm::LLVMContext& context, const std::string& name, const function& kernel,
                                           const lane_plan& plan) {
  auto module = std::make_unique<llvm::Module>(name, context);
  entry_builder general(*module, name, plan.rewritten ? *plan.rewritten : kernel, plan);
  if (kernel.has_teams()) {
    general.build_for_teams();
  } else {
    general.build_general();
  }
  if (plan.jammed) entry_builder(*module, jammed_name(name), *plan.jammed, plan).build_jammed();
  return module;
}

}  // namespace yoke::simd

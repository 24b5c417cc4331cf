#pragma once

#include <memory>
#include <string>

#include "ir/launch.hpp"
#include "simd/lane_plan.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace yoke::simd {

/// Runs a box of items that is not empty.
using entry_point = void(const std::uint64_t* values, const detail::memory* arrays, const ir::box* items);

/// Names the entry point that takes only whole tiles of plan.rows × plan.jammed_lanes items.
inline std::string jammed_name(const std::string& name) { return name + "_jammed"; }

/// A module, not yet optimised, with the entry point `name` and, if the plan has one, the jammed entry point.
std::unique_ptr<llvm::Module> build_module(llvm::LLVMContext& context, const std::string& name,
                                           const ir::function& kernel, const lane_plan& plan);

}  // namespace yoke::simd

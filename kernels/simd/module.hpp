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

/// Runs a box of items that is not empty, and returns true. If a `require` fails, it returns false, with the first item
/// of that vector or tile in `stopped`: those before it have run. `scratch` has scratch_bytes, from a cache line on.
using entry_point = bool(const std::uint64_t* values, const detail::memory* arrays, const ir::box* items,
                         std::byte* scratch, ir::point* stopped);

/// The room for the private arrays that are too large for a thread's stack.
std::size_t scratch_bytes(const ir::function& kernel, const lane_plan& plan);

/// Names the entry point that takes only whole tiles of plan.rows × plan.jammed_lanes items.
inline std::string jammed_name(const std::string& name) { return name + "_jammed"; }

/// A module, not yet optimised, with the entry point `name` and, if the plan has one, the jammed entry point.
std::unique_ptr<llvm::Module> build_module(llvm::LLVMContext& context, const std::string& name,
                                           const ir::function& kernel, const lane_plan& plan);

}  // namespace yoke::simd

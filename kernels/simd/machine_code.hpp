#pragma once

#include <string>
#include <vector>

#include "simd/lane_plan.hpp"

namespace yoke::simd {

/// A CPU as LLVM names it.
struct cpu_target {
  std::string name;
  std::string features;
  unsigned vector_bits = 128;
};

/// The CPU that this process runs on.
const cpu_target& this_cpu();

struct machine_code {
  std::string object;  ///< An object file with the entry points of module.hpp.
  std::string llvm_ir;
  std::string assembly;
};

/// Optimises and compiles a legalized kernel. The listings are made only if `with_listings`.
machine_code compile_for_cpu(const std::string& name, const ir::function& kernel, const lane_plan& plan,
                             const cpu_target& cpu, bool with_listings);

/// Tells LLVM of this CPU, once. Loading code needs that as much as making it does.
void register_native_target();

}  // namespace yoke::simd

#pragma once

#include "ptx/ptx_source.hpp"

namespace llvm {
class Module;
}

namespace yoke::ptx {

/// Of a block. So many fit on any card, even with the most registers that a thread can have.
inline constexpr std::int64_t most_threads = 256;
/// Enough for the widest load.
inline constexpr std::int64_t shared_alignment = 16;

/// Adds the kernel's entry point to a module for NVPTX.
void add_entry(llvm::Module& module, const thread_plan& plan);

}  // namespace yoke::ptx

#include "programs/kernel_state.hpp"

#include "analysis/accesses.hpp"

namespace yoke::runtime {

void kernel_state::refuse_out_of_bounds(const launch_request& call) {
  const std::uint64_t hash = hash_of_accesses(call, ir::of_arrays::all);
  std::atomic<std::uint64_t>& remembered = within_bounds_[hash % within_bounds_.size()];
  if (remembered.load(std::memory_order_relaxed) == hash) return;
  ir::refuse_out_of_bounds(kernel, shape, call.bound, call.range, call.source);
  remembered.store(hash, std::memory_order_relaxed);
}

const ir::float_operations& kernel_state::float_operations() {
  std::call_once(has_float_operations_, [&] { float_operations_ = ir::float_operations_of(kernel); });
  return float_operations_;
}

}  // namespace yoke::runtime

#include "programs/kernel_state.hpp"

namespace yoke::runtime {

const ir::float_operations& kernel_state::float_operations() {
  std::call_once(has_float_operations_, [&] { float_operations_ = ir::float_operations_of(kernel); });
  return float_operations_;
}

}  // namespace yoke::runtime

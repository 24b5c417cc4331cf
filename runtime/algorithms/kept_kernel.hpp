#pragma once

// Yoke's own kernels are long, and a small launch would spend most of its time tracing one. So each is traced once, and
// kept under a hash of what its shape depends on. A later launch only lists its inputs.

#include "algorithms/item_function.hpp"
#include "hashing.hpp"

namespace yoke::runtime {

/// Takes all that may differ between two launches of a kept kernel. The operands that it returns have a meaning only
/// while that is being traced.
class launch_inputs {
 public:
  /// Integers on which the trace's shape or its constants depend.
  template <class... Numbers>
  void shape(Numbers... numbers) {
    support::mix(key_, numbers...);
  }

  /// An i64 that is an argument of the code.
  detail::operand number(std::int64_t value);
  /// As a user's constant: it is compiled in until it changes.
  detail::operand constant(detail::operand plain);
  void array(const detail::memory& elements);
  /// One that the kernel calls.
  void function(const item_function& callee);

 private:
  friend class kept_kernel;
  launch_inputs(ir::trace& into, bool is_tracing) : into_(into), is_tracing_(is_tracing) {}

  ir::trace& into_;
  bool is_tracing_;
  std::uint64_t key_ = 0;
};

class kept_kernel {
 public:
  /// `declare` lists the inputs, in the same order each time. They follow the slots of three indices.
  explicit kept_kernel(support::function_ref<void(launch_inputs&)> declare) : declare_(declare) {}

  /// Puts this launch's values and arrays into `inputs`. `make` is called if there is no such program yet.
  std::shared_ptr<program> find(ir::trace& inputs, support::function_ref<std::shared_ptr<program>()> make) const;

  /// For `make`: the trace of a body, which gets the indices and uses no inputs but the declared ones.
  [[nodiscard]] ir::trace record(support::function_ref<void(std::span<const detail::operand>)> body,
                                 ir::origin source) const;

 private:
  support::function_ref<void(launch_inputs&)> declare_;
};

}  // namespace yoke::runtime

#pragma once

#include "analysis/float_operations.hpp"
#include "launch/launch.hpp"
#include "programs/compiled_code.hpp"
#include "programs/kernel_usage.hpp"
#include "programs/learned_rates.hpp"
#include "programs/variant.hpp"

namespace yoke::runtime {

/// A variant, and all that its launches have made or learned. Threads may share it.
// NOLINTNEXTLINE(misc-multiple-inheritance): the second base only holds a pointer.
class kernel_state : public variant, public std::enable_shared_from_this<kernel_state> {
 public:
  using variant::variant;

  devices::executable& code_for(devices::device& device, launch& call) {
    return compiled.get(device, {call.wanted.dump_folder, call.source.name}, call.outcome);
  }

  /// Found at the first call, since only an inexact device needs them.
  const ir::float_operations& float_operations();

  compiled_code compiled{kernel};
  learned_rates learned{*this};
  kernel_usage usage;

 private:
  std::once_flag has_float_operations_;
  ir::float_operations float_operations_;
};

}  // namespace yoke::runtime

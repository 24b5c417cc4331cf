#pragma once

#include <yoke/language.hpp>

#include "device.hpp"
#include "interpreter/interpreter.hpp"
#include "passes/passes.hpp"

namespace yoke::devices {

/// A kernel of Yoke's own over `count` items, to run on a device and in the interpreter without the runtime.
class probe_kernel {
 public:
  template <class Body>
  probe_kernel(std::int64_t count, const Body& body)
      : items_{.last = {1, 1, count}},
        recorded_(ir::record_trace([&] { body(i64(detail::record_parameter(ir::scalar::i64))); })) {
    ir::launch_layout layout;
    ir::find_layout(layout, 1, items_, recorded_.arrays);
    kernel_ = ir::to_function(recorded_, {}, layout, {});
  }

  /// Throws device_error.
  void run_on(device& target) const {
    const ir::bindings bound{recorded_.values, recorded_.arrays};
    const ir::footprint regions = ir::find_footprint(kernel_, ir::outline(kernel_), bound, {&items_, 1});
    target.compile(kernel_, {})->run({bound, items_, 0, items_.items(), &regions});
  }

  void interpret() const {
    ir::interpret(kernel_, {recorded_.values, recorded_.arrays}, items_, {}, ir::races::ignore);
  }

 private:
  ir::box items_;
  ir::trace recorded_;
  ir::function kernel_;
};

}  // namespace yoke::devices

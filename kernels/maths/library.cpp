#include "maths/library.hpp"

#include <stdexcept>

#include "maths/exponential.hpp"
#include "maths/trigonometric.hpp"
#include "passes/passes.hpp"

namespace yoke::maths {
namespace {

/// Traced at its first use, and never destroyed, so that kernels can still compile while the program exits.
template <class T, var<T> (*Function)(const var<T>&)>
const ir::function& traced() {
  static const auto* const body = [] {
    constexpr ir::scalar type = detail::scalar_of<T>();
    const ir::trace recorded = ir::record_trace([] {
      const var<T> x(detail::record_parameter(type));
      const span<T> result(detail::record_array_parameter(type));
      result[0] = Function(x);
    });
    return new ir::function(ir::to_function(recorded, {}, {.rank = 0, .arrays = {{sizeof(T), 0}}}, {}));
  }();
  return *body;
}

template <class T>
const ir::function& definition_in(ir::op call) {
  switch (call) {
    case ir::op::exp: return traced<T, exponential<T>>();
    case ir::op::log: return traced<T, logarithm<T>>();
    case ir::op::sin: return traced<T, sine<T>>();
    case ir::op::cos: return traced<T, cosine<T>>();
    default: throw std::logic_error("not a call of the maths library");
  }
}

}  // namespace

const ir::function& definition(ir::op call, ir::scalar type) {
  return type == ir::scalar::f32 ? definition_in<float>(call) : definition_in<double>(call);
}

}  // namespace yoke::maths

#include "maths/library.hpp"

#include <stdexcept>

#include "maths/error_function.hpp"
#include "maths/inverse_trigonometric.hpp"
#include "maths/log_gamma.hpp"
#include "maths/power.hpp"
#include "maths/remainder.hpp"
#include "maths/roots.hpp"
#include "maths/scaling.hpp"
#include "maths/trigonometric.hpp"
#include "passes/passes.hpp"

namespace yoke::maths {
namespace {

template <class T>
void store(const span<T>& results, const var<T>& only) {
  results[0] = only;
}

template <class T>
void store(const span<T>& results, const std::array<var<T>, 2>& both) {
  results[0] = both[0];
  results[1] = both[1];
}

/// Traced at its first use, and never destroyed, so that kernels can still compile while the program exits.
template <class T, auto Function>
const ir::function& traced() {
  static const auto* const body = [] {
    constexpr ir::scalar type = detail::scalar_of<T>();
    const ir::trace recorded = ir::record_trace([] {
      const var<T> x(detail::record_parameter(type));
      const var<T> y(detail::record_parameter(type));
      const span<T> result(detail::record_array_parameter(type));
      if constexpr (std::is_invocable_v<decltype(Function), var<T>>) {
        store(result, Function(x));
      } else {
        store(result, Function(x, y));
      }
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
    case ir::op::sin:
    case ir::op::cos: return traced<T, sine_and_cosine<T>>();
    case ir::op::expm1: return traced<T, exponential_minus_one<T>>();
    case ir::op::log1p: return traced<T, logarithm_of_one_plus<T>>();
    case ir::op::log2: return traced<T, binary_logarithm<T>>();
    case ir::op::tan: return traced<T, tangent<T>>();
    case ir::op::asin: return traced<T, inverse_sine<T>>();
    case ir::op::acos: return traced<T, inverse_cosine<T>>();
    case ir::op::atan: return traced<T, inverse_tangent<T>>();
    case ir::op::tanh: return traced<T, hyperbolic_tangent<T>>();
    case ir::op::atanh: return traced<T, inverse_hyperbolic_tangent<T>>();
    case ir::op::erf: return traced<T, error_function<T>>();
    case ir::op::erfc: return traced<T, complementary_error_function<T>>();
    case ir::op::exp2: return traced<T, binary_exponential<T>>();
    case ir::op::log10: return traced<T, decimal_logarithm<T>>();
    case ir::op::rsqrt: return traced<T, reciprocal_square_root<T>>();
    case ir::op::cbrt: return traced<T, cube_root<T>>();
    case ir::op::sinh: return traced<T, hyperbolic_sine<T>>();
    case ir::op::cosh: return traced<T, hyperbolic_cosine<T>>();
    case ir::op::lgamma: return traced<T, log_gamma<T>>();
    case ir::op::frexp_fraction: return traced<T, binary_fraction<T>>();
    case ir::op::frexp_exponent: return traced<T, binary_exponent<T>>();
    case ir::op::hypot: return traced<T, hypotenuse<T>>();
    case ir::op::ldexp: return traced<T, times_power_of_two<T>>();
    case ir::op::fmod: return traced<T, remainder_towards_zero<T>>();
    case ir::op::pow: return traced<T, power<T>>();
    case ir::op::atan2: return traced<T, angle_of<T>>();
    default: throw std::logic_error("not a call of the maths library");
  }
}

}  // namespace

const ir::function& definition(ir::op call, ir::scalar type) {
  return type == ir::scalar::f32 ? definition_in<float>(call) : definition_in<double>(call);
}

}  // namespace yoke::maths

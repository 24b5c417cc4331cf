#include "analysis/float_operations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ir/foreign.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// For an instruction whose result is a float.
float_operation kind_of(op code) {
  switch (code) {
    case op::add:
    case op::subtract:
    case op::atomic_add: return float_operation::addition;
    case op::multiply: return float_operation::multiplication;
    case op::divide: return float_operation::division;
    case op::sqrt: return float_operation::square_root;
    case op::fma: return float_operation::fused_product_and_sum;
    case op::min:
    case op::max:
    case op::atomic_min:
    case op::atomic_max: return float_operation::comparison;
    case op::floor:
    case op::ceil:
    case op::trunc:
    case op::round: return float_operation::rounding;
    default: return float_operation::move;
  }
}

void add_operations(float_operations& used, const function& kernel, const instruction& in) {
  const scalar from = in.a == none ? in.type : kernel[in.a].type;
  if (is_float(in.type))
    used.set(position_of(float_operation::move, in.type)).set(position_of(kind_of(in.code), in.type));
  if (is_comparison(in.code) && is_float(from)) used.set(position_of(float_operation::comparison, from));
  if (in.code != op::cast || from == in.type) return;
  if (is_float(from) && is_float(in.type)) {
    used.set(position_of(float_operation::other_width, scalar::f64));
  } else if (is_float(from)) {
    used.set(position_of(float_operation::to_integer, from));
  } else if (is_float(in.type)) {
    used.set(position_of(float_operation::from_integer, in.type));
  }
}

}  // namespace

float_operations operations_on_elements(scalar type) {
  float_operations used;
  for (const float_operation each : {float_operation::move, float_operation::addition, float_operation::comparison})
    used[position_of(each, type)] = is_float(type);
  return used;
}

float_operations float_operations_of(const function& kernel) {
  float_operations used;
  if (kernel.foreign) return used;
  const function legal = respell_misread_comparisons(legalize(expand_maths(kernel)));
  for (const instruction& in : legal.code) add_operations(used, legal, in);
  for (const scalar type : {scalar::f32, scalar::f64}) {
    used[position_of(float_operation::unfused_product_and_sum, type)] =
        used[position_of(float_operation::addition, type)] && used[position_of(float_operation::multiplication, type)];
  }
  return used;
}

std::string describe(const float_operations& operations) {
  constexpr std::array<std::string_view, float_operation_count> names{"moves and signs",
                                                                      "addition",
                                                                      "multiplication",
                                                                      "unfused product and sum",
                                                                      "division",
                                                                      "sqrt",
                                                                      "fma",
                                                                      "comparison",
                                                                      "rounding",
                                                                      "conversion from an integer",
                                                                      "conversion to an integer",
                                                                      "conversion to or from f32"};
  std::vector<std::string> parts;
  for (std::size_t k = 0; k < operations.size(); ++k) {
    if (operations[k]) parts.push_back(fmt::format("{} {}", k < names.size() ? "f32" : "f64", names[k % names.size()]));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace yoke::ir

#include "opencl_c/expressions.hpp"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

namespace yoke::ir::opencl {

std::string_view infix(op code) {
  switch (code) {
    case op::add: return "+";
    case op::subtract: return "-";
    case op::multiply: return "*";
    case op::divide: return "/";
    case op::remainder: return "%";
    case op::bit_and:
    case op::logical_and: return "&";
    case op::bit_or:
    case op::logical_or: return "|";
    case op::bit_xor: return "^";
    case op::shift_left: return "<<";
    case op::shift_right: return ">>";
    case op::equal: return "==";
    case op::not_equal: return "!=";
    case op::less: return "<";
    case op::less_equal: return "<=";
    default: throw std::logic_error(fmt::format("no OpenCL C for {}", name_of(code)));
  }
}

namespace {

/// Signed overflow is undefined in OpenCL C too, so these go through the unsigned type.
bool wraps(const instruction& in) {
  return is_signed(in.type) &&
         (in.code == op::add || in.code == op::subtract || in.code == op::multiply || in.code == op::shift_left);
}

}  // namespace

std::string_view type_name(scalar type) {
  // A boolean is an int that holds 0 or 1, which is what a comparison of scalars gives.
  static constexpr std::array names{"int",  "char", "uchar", "short", "ushort", "int",
                                    "uint", "long", "ulong", "float", "double"};
  return names[static_cast<std::size_t>(type)];
}

std::string from_word(scalar type, std::string_view word) {
  if (is_float(type)) return fmt::format("as_{}(({}){})", type_name(type), type_name(unsigned_of(type)), word);
  return fmt::format("({}){}", type_name(type), word);
}

std::string expression(const instruction& in) {
  const std::string_view type = type_name(in.type);
  const std::string_view plain = type_name(unsigned_of(in.type));
  switch (in.code) {
    // A float is written as its bits: no locale and no compiler's parser can change it.
    case op::constant: return from_word(in.type, fmt::format("{:#x}UL", in.immediate));
    case op::cast: return fmt::format("({})v{}", type, in.a);
    case op::bit_cast: return fmt::format("as_{}(v{})", type, in.a);
    case op::negate:
      return is_float(in.type) ? fmt::format("-v{}", in.a) : fmt::format("({})-({})v{}", type, plain, in.a);
    case op::bit_not: return fmt::format("~v{}", in.a);
    case op::logical_not: return fmt::format("!v{}", in.a);
    // OpenCL's integer abs is often compiled as if the most negative value could not occur.
    case op::abs:
      if (is_float(in.type)) return fmt::format("fabs(v{})", in.a);
      return fmt::format("v{2} < 0 ? ({0})-({1})v{2} : v{2}", type, plain, in.a);
    case op::popcount:
    case op::floor:
    case op::ceil:
    case op::trunc:
    case op::round:
    case op::sqrt: return fmt::format("{}(v{})", name_of(in.code), in.a);
    case op::countl_zero: return fmt::format("clz(v{})", in.a);
    // OpenCL C 1.2 has no ctz, so the bits below the lowest set one are counted.
    case op::countr_zero: return fmt::format("popcount(({0})(~v{1} & (({0})v{1} - 1)))", plain, in.a);
    case op::mul_hi: return fmt::format("mul_hi(v{}, v{})", in.a, in.b);
    case op::lookup: return fmt::format("table{}[v{}]", in.immediate, in.a);
    case op::rotate_left: return fmt::format("({0})rotate(({1})v{2}, ({1})v{3})", type, plain, in.a, in.b);
    case op::min: return fmt::format("v{1} < v{0} ? v{1} : v{0}", in.a, in.b);
    case op::max: return fmt::format("v{0} < v{1} ? v{1} : v{0}", in.a, in.b);
    case op::copysign: return fmt::format("copysign(v{}, v{})", in.a, in.b);
    case op::select: return fmt::format("v{} ? v{} : v{}", in.a, in.b, in.c);
    case op::fma: return fmt::format("fma(v{}, v{}, v{})", in.a, in.b, in.c);
    default: break;
  }
  if (wraps(in)) return fmt::format("({0})(({1})v{2} {3} ({1})v{4})", type, plain, in.a, infix(in.code), in.b);
  return fmt::format("v{} {} v{}", in.a, infix(in.code), in.b);
}

}  // namespace yoke::ir::opencl

#include "simd/lane_values.hpp"

namespace yoke::simd {

using namespace ir;
namespace intrinsic = llvm::Intrinsic;

namespace {

bool is_long(scalar type) { return type == scalar::i64 || type == scalar::u64; }

/// No CPU multiplies vectors into 128 bits, so the product is put together from those of the halves.
Value* multiply_high_by_halves(vector_builder& out, scalar type, Value* a, Value* b) {
  const auto low = [&](Value* x) { return out.CreateAnd(x, 0xffffffff); };
  const auto high = [&](Value* x) { return out.CreateLShr(x, 32); };
  const std::array of_a{low(a), high(a)};
  const std::array of_b{low(b), high(b)};
  const auto product_plus = [&](std::size_t j, std::size_t k, Value* carry) {
    return out.CreateAdd(out.CreateMul(of_a[j], of_b[k]), carry);
  };
  Value* middle = product_plus(1, 0, high(out.CreateMul(of_a[0], of_b[0])));
  Value* carry = high(product_plus(0, 1, low(middle)));
  Value* result = out.CreateAdd(product_plus(1, 1, high(middle)), carry);
  if (!is_signed(type)) return result;
  // Read as unsigned, a negative factor is 2⁶⁴ too large, which adds the other factor to the high half.
  result = out.CreateSub(result, out.CreateAnd(out.CreateAShr(a, 63), b));
  return out.CreateSub(result, out.CreateAnd(out.CreateAShr(b, 63), a));
}

}  // namespace

lane_values::lane_values(vector_builder& builder, const function& kernel, const uniformity& lanes)
    : b_(builder), kernel_(kernel), lanes_(lanes), ranges_(find_value_ranges(kernel)), forms_(kernel.size()) {}

Value* lane_values::all(id at) {
  if (forms_[at].all != nullptr) return forms_[at].all;
  return shape(at).linear() ? b_.ramp(first(at), shape(at).stride) : b_.splat(first(at));
}

Value* lane_values::low(id at) {
  if (shape(at).varying())
    return forms_[at].low != nullptr ? forms_[at].low : b_.CreateTrunc(all(at), b_.vector_type(scalar::i32));
  Value* start = b_.CreateTrunc(first(at), b_.getInt32Ty());
  return shape(at).linear() ? b_.ramp(start, shape(at).stride) : b_.splat(start);
}

void lane_values::define(id at, Value* value) { (shape(at).varying() ? forms_[at].all : forms_[at].first) = value; }

/// Strictly inside an int's range, so that any wider number can be clamped to one that compares the same with it.
bool lane_values::fits(id at) const {
  return is_integer(kernel_[at].type) && ranges_[at].within({lowest_of(scalar::i32) + 1, highest_of(scalar::i32) - 1});
}

void lane_values::compute(id at) {
  const instruction& in = kernel_[at];
  if (!shape(at).varying()) {
    const auto of = [&](id operand) { return operand == none ? nullptr : first(operand); };
    forms_[at].first = operate(in.code, in.type, kernel_[in.a].type, of(in.a), of(in.b), of(in.c));
    if (shape(at).whole) return;
  }
  if (is_long(in.type)) forms_[at].low = compute_low(in);
  const bool from_low = forms_[at].low != nullptr && fits(at);
  forms_[at].all = from_low ? b_.CreateSExt(forms_[at].low, b_.vector_type(in.type)) : compute_all(in);
}

Value* lane_values::compute_all(const instruction& in) {
  const scalar from = kernel_[in.a].type;
  if (is_long(from) && is_comparison(in.code)) {
    if (Value* narrow = compare_in_32_bits(in)) return narrow;
  }
  if (is_long(from) && in.code == op::cast &&
      (fits(in.a) || (shape(in.a).linear() && is_integer(in.type) && !is_long(in.type)))) {
    return convert(in.type, scalar::i32, low(in.a));
  }
  const auto of = [&](id operand) { return operand == none ? nullptr : all(operand); };
  Value* a = in.code == op::select && shape(in.a).uniform() ? first(in.a) : all(in.a);
  return operate(in.code, in.type, from, a, of(in.b), of(in.c));
}

/// The low half of a 64-bit result from its operands' low halves, where that is possible.
Value* lane_values::compute_low(const instruction& in) {
  const scalar from = kernel_[in.a].type;
  const auto in_32_bits = [&] {
    return operate(in.code, scalar::i32, scalar::i32, low(in.a), in.b == none ? nullptr : low(in.b));
  };
  const auto short_shift = [&] { return ranges_[in.b].within({0, 31}); };
  switch (in.code) {
    case op::cast:
      if (is_float(from)) return nullptr;
      return is_long(from) ? low(in.a) : convert(scalar::i32, from, all(in.a));
    case op::select:
      return operate(in.code, scalar::i32, from, shape(in.a).uniform() ? first(in.a) : all(in.a), low(in.b), low(in.c));
    case op::negate:
    case op::bit_not:
    case op::add:
    case op::subtract:
    case op::multiply:
    case op::bit_and:
    case op::bit_or:
    case op::bit_xor: return in_32_bits();
    case op::shift_left: return short_shift() ? in_32_bits() : nullptr;
    case op::shift_right: return fits(in.a) && short_shift() ? in_32_bits() : nullptr;
    case op::abs: return fits(in.a) ? in_32_bits() : nullptr;
    case op::min:
    case op::max:
    case op::divide:
    case op::remainder: return fits(in.a) && fits(in.b) ? in_32_bits() : nullptr;
    default: return nullptr;
  }
}

Value* lane_values::compare_in_32_bits(const instruction& in) {
  const auto usable = [&](id at, id other) { return fits(at) || (shape(at).uniform() && fits(other)); };
  if (!usable(in.a, in.b) || !usable(in.b, in.a)) return nullptr;
  const auto narrowed = [&](id at) {
    if (fits(at)) return low(at);
    const scalar type = kernel_[at].type;
    Value* x = operate(op::min, type, type, first(at), b_.getInt64(INT32_MAX));
    if (is_signed(type)) x = operate(op::max, type, type, x, b_.getInt64(static_cast<std::uint64_t>(INT32_MIN)));
    return b_.splat(b_.CreateTrunc(x, b_.getInt32Ty()));
  };
  Value* a = narrowed(in.a);
  return b_.to_mask(b_.compare(in.code, scalar::i32, a, narrowed(in.b)));
}

// Evenly spaced lanes are all inside if the lowest is, with room for the others. That takes one scalar comparison.
Value* lane_values::any_outside(id index, id count, Value* mask) {
  if (!shape(index).linear() || !shape(index).whole || !shape(count).uniform())
    return any_lane_outside(index, count, mask);
  const std::int64_t across = shape(index).stride * (b_.lanes() - 1);
  Value* lowest =
      b_.CreateAdd(first(index), llvm::ConstantInt::getSigned(b_.getInt64Ty(), std::min<std::int64_t>(across, 0)));
  Value* room = b_.CreateBinaryIntrinsic(intrinsic::usub_sat, first(count),
                                         b_.getInt64(static_cast<std::uint64_t>(std::abs(across))));
  if (mask == nullptr) return b_.CreateICmpUGE(lowest, room);
  return b_.either(
      b_.CreateICmpULT(lowest, room), [&] { return b_.getFalse(); },
      [&] { return any_lane_outside(index, count, mask); });
}

// In a compact launch no array has 2³¹ elements, so the low half of an int decides.
Value* lane_values::any_lane_outside(id index, id count, Value* mask) {
  Value* outside = nullptr;
  if (kernel_.compact && shape(count).uniform() &&
      ranges_[index].within({lowest_of(scalar::i32), highest_of(scalar::u32)})) {
    Value* limit = operate(op::min, scalar::u64, scalar::u64, first(count), b_.getInt64(INT32_MAX));
    outside = b_.CreateICmpUGE(low(index), b_.splat(b_.CreateTrunc(limit, b_.getInt32Ty())));
  } else {
    outside = b_.CreateICmpUGE(all(index), all(count));
  }
  return b_.any(b_.both(mask, b_.to_mask(outside)));
}

Value* lane_values::convert(scalar to, scalar from, Value* a) {
  return b_.convert(to, from, from == scalar::boolean && a->getType()->isVectorTy() ? b_.to_bits(a) : a);
}

// CPUs have no vector division of integers, but that of doubles is exact enough to truncate.
Value* lane_values::divide_as_doubles(op code, scalar type, Value* a, Value* b) {
  Value* dividend = convert(scalar::f64, type, a);
  Value* quotient = convert(type, scalar::f64, b_.CreateFDiv(dividend, convert(scalar::f64, type, b)));
  return code == op::divide ? quotient : b_.CreateSub(a, b_.CreateMul(quotient, b));
}

// The operands are all scalars or all vectors, except that a scalar may select between vectors.
Value* lane_values::operate(op code, scalar type, scalar from, Value* a, Value* b, Value* c) {
  if (!a->getType()->isVectorTy()) return b_.operate(code, type, from, a, b, c);
  if (code == op::cast) return convert(type, from, a);
  if (code == op::select) return b_.blend(a, b, c);
  if (is_comparison(code)) return b_.to_mask(b_.compare(code, from, a, b));
  if (code == op::mul_hi && is_long(type)) return multiply_high_by_halves(b_, type, a, b);
  const bool divides_integers = (code == op::divide || code == op::remainder) && is_integer(type);
  if (divides_integers && size_of(type) == 4 && !llvm::isa<llvm::Constant>(b))
    return divide_as_doubles(code, type, a, b);
  return b_.operate(code, type, from, a, b, c);
}

}  // namespace yoke::simd

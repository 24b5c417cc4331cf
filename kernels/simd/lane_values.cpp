#include "simd/lane_values.hpp"

#include <stdexcept>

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

Value* multiply_high(vector_builder& out, scalar type, Value* a, Value* b) {
  if (is_long(type) && a->getType()->isVectorTy()) return multiply_high_by_halves(out, type, a, b);
  llvm::Type* twice = a->getType()->getWithNewBitWidth(2 * bits_of(type));
  Value* wide_a = out.CreateIntCast(a, twice, is_signed(type));
  Value* product = out.CreateMul(wide_a, out.CreateIntCast(b, twice, is_signed(type)));
  return out.CreateTrunc(out.CreateLShr(product, bits_of(type)), a->getType());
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
  return b_.to_mask(compare(in.code, scalar::i32, a, narrowed(in.b)));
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
  const bool vector = a->getType()->isVectorTy();
  llvm::Type* type = vector ? b_.vector_type(to) : b_.scalar_type(to);
  if (from == scalar::boolean && vector) a = b_.to_bits(a);
  if (is_float(from) && is_float(to)) return b_.CreateFPCast(a, type);
  if (is_float(from)) return is_signed(to) ? b_.CreateFPToSI(a, type) : b_.CreateFPToUI(a, type);
  if (is_float(to)) return is_signed(from) ? b_.CreateSIToFP(a, type) : b_.CreateUIToFP(a, type);
  return b_.CreateIntCast(a, type, is_signed(from));
}

Value* lane_values::compare(op code, scalar type, Value* a, Value* b) {
  using llvm::CmpInst;
  const auto pick = [&](auto for_float, auto for_signed, auto for_unsigned) {
    if (is_float(type)) return b_.CreateFCmp(for_float, a, b);
    return b_.CreateICmp(is_signed(type) ? for_signed : for_unsigned, a, b);
  };
  switch (code) {
    case op::equal: return pick(CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ, CmpInst::ICMP_EQ);
    case op::not_equal: return pick(CmpInst::FCMP_UNE, CmpInst::ICMP_NE, CmpInst::ICMP_NE);
    case op::less: return pick(CmpInst::FCMP_OLT, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT);
    default: return pick(CmpInst::FCMP_OLE, CmpInst::ICMP_SLE, CmpInst::ICMP_ULE);
  }
}

Value* lane_values::divide(op code, scalar type, Value* a, Value* b) {
  if (is_float(type)) return b_.CreateFDiv(a, b);
  if (size_of(type) == 4 && a->getType()->isVectorTy() && !llvm::isa<llvm::Constant>(b)) {
    // CPUs have no vector division of integers, but that of doubles is exact enough to truncate.
    Value* dividend = convert(scalar::f64, type, a);
    Value* quotient = convert(type, scalar::f64, b_.CreateFDiv(dividend, convert(scalar::f64, type, b)));
    return code == op::divide ? quotient : b_.CreateSub(a, b_.CreateMul(quotient, b));
  }
  if (code == op::divide) return is_signed(type) ? b_.CreateSDiv(a, b) : b_.CreateUDiv(a, b);
  return is_signed(type) ? b_.CreateSRem(a, b) : b_.CreateURem(a, b);
}

/// The operands are all scalars or all vectors, except that a scalar may select between vectors.
Value* lane_values::operate(op code, scalar type, scalar from, Value* a, Value* b, Value* c) {
  const bool vector = a->getType()->isVectorTy();
  const bool real = is_float(from);
  switch (code) {
    case op::cast: return convert(type, from, a);
    case op::bit_cast: return b_.CreateBitCast(a, vector ? b_.vector_type(type) : b_.scalar_type(type));
    case op::negate: return real ? b_.CreateFNeg(a) : b_.CreateNeg(a);
    case op::bit_not:
    case op::logical_not: return b_.CreateNot(a);
    case op::abs:
      return real ? b_.CreateUnaryIntrinsic(intrinsic::fabs, a)
                  : b_.CreateBinaryIntrinsic(intrinsic::abs, a, b_.getFalse());
    case op::popcount: return b_.CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case op::countl_zero: return b_.CreateBinaryIntrinsic(intrinsic::ctlz, a, b_.getFalse());
    case op::countr_zero: return b_.CreateBinaryIntrinsic(intrinsic::cttz, a, b_.getFalse());
    case op::floor: return b_.CreateUnaryIntrinsic(intrinsic::floor, a);
    case op::ceil: return b_.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case op::trunc: return b_.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case op::round: return b_.CreateUnaryIntrinsic(intrinsic::round, a);
    case op::sqrt: return b_.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case op::add: return real ? b_.CreateFAdd(a, b) : b_.CreateAdd(a, b);
    case op::subtract: return real ? b_.CreateFSub(a, b) : b_.CreateSub(a, b);
    case op::multiply: return real ? b_.CreateFMul(a, b) : b_.CreateMul(a, b);
    case op::mul_hi: return multiply_high(b_, type, a, b);
    case op::divide:
    case op::remainder: return divide(code, type, a, b);
    case op::bit_and:
    case op::logical_and: return b_.CreateAnd(a, b);
    case op::bit_or:
    case op::logical_or: return b_.CreateOr(a, b);
    case op::bit_xor: return b_.CreateXor(a, b);
    case op::shift_left: return b_.CreateShl(a, b);
    case op::shift_right: return is_signed(type) ? b_.CreateAShr(a, b) : b_.CreateLShr(a, b);
    case op::rotate_left: return b_.CreateIntrinsic(intrinsic::fshl, {a->getType()}, {a, a, b});
    case op::min: return b_.CreateSelect(compare(op::less, type, b, a), b, a);
    case op::max: return b_.CreateSelect(compare(op::less, type, a, b), b, a);
    case op::copysign: return b_.CreateBinaryIntrinsic(intrinsic::copysign, a, b);
    case op::equal:
    case op::not_equal:
    case op::less:
    case op::less_equal: return vector ? b_.to_mask(compare(code, from, a, b)) : compare(code, from, a, b);
    case op::select: return vector ? b_.blend(a, b, c) : b_.CreateSelect(a, b, c);
    case op::fma: return b_.CreateIntrinsic(intrinsic::fma, {a->getType()}, {a, b, c});
    default: throw std::logic_error("no SIMD code for " + std::string(name_of(code)));
  }
}

}  // namespace yoke::simd

#include "analysis/value_ranges.hpp"

#include <algorithm>

namespace yoke::ir {
namespace {

value_range unwrapped_range(const function& kernel, const instruction& in, const value_range& a, const value_range& b,
                            const value_range& c) {
  const value_range any = value_range::of(in.type);
  const value_range small{-(wide{1} << 40), wide{1} << 40};
  switch (in.code) {
    case op::constant: return {number_of(in.type, in.immediate), number_of(in.type, in.immediate)};
    case op::index: {
      constexpr wide spare_lanes = 64;
      return kernel.compact ? value_range{0, compact_limit + spare_lanes} : any;
    }
    case op::worker: return {0, in.immediate - 1};
    case op::cast: return is_float(kernel[in.a].type) ? any : a;
    case op::add: return {a.low + b.low, a.high + b.high};
    case op::subtract: return {a.low - b.high, a.high - b.low};
    case op::negate: return {-a.high, -a.low};
    case op::abs: return {0, std::max(-a.low, a.high)};
    case op::popcount:
    case op::countl_zero:
    case op::countr_zero: return {0, bits_of(in.type)};
    case op::multiply: {
      if (!a.within(small) || !b.within(small)) return any;
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return {low, high};
    }
    case op::divide:
      if (b.low > 0) return value_range{a.low / b.low, a.high / b.low}.hull({0, 0});
      return a.hull({-a.high, -a.low});
    case op::remainder: return a.hull({0, 0}).meet(b.low > 0 ? value_range{1 - b.high, b.high - 1} : any);
    case op::shift_right: return b.low == b.high ? value_range{a.low >> b.low, a.high >> b.low} : a.hull({0, 0});
    case op::bit_and:
      return (a.low >= 0 ? value_range{0, a.high} : any).meet(b.low >= 0 ? value_range{0, b.high} : any);
    case op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case op::select: return b.hull(c);
    default: return any;
  }
}

}  // namespace

std::vector<value_range> find_value_ranges(const function& kernel) {
  std::vector<value_range> ranges(kernel.size());
  const auto of = [&](id at) { return at == none ? value_range{} : ranges[at]; };
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (!has_result(in.code) || is_float(in.type)) continue;
    const value_range range = unwrapped_range(kernel, in, of(in.a), of(in.b), of(in.c));
    ranges[at] = range.within(value_range::of(in.type)) ? range : value_range::of(in.type);
  }
  return ranges;
}

}  // namespace yoke::ir

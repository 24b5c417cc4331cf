#include "opencl_c/vector_team.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/characteristics.hpp"
#include "opencl_c/expressions.hpp"

namespace yoke::ir::opencl {
namespace {

/// Those whose vector form is as exact as the scalar one that the driver was probed with, on any driver.
bool has_vector_form(op code) {
  using enum op;
  constexpr std::array plain{cast,       bit_cast, negate, bit_not,   logical_not, add,         subtract,
                             multiply,   bit_and,  bit_or, bit_xor,   shift_left,  shift_right, min,
                             max,        select,   equal,  not_equal, less,        less_equal,  logical_and,
                             logical_or, worker,   get,    set,       variable,    abs,         fma};
  return std::ranges::find(plain, code) != plain.end();
}

std::string vector_of(scalar type) { return fmt::format("{}{}", type_name(type), vector_team::vector_lanes); }

/// Of a comparison of such vectors.
scalar mask_for(scalar type) {
  if (type == scalar::boolean) return scalar::i32;
  return size_of(type) == 1   ? scalar::i8
         : size_of(type) == 2 ? scalar::i16
         : size_of(type) == 4 ? scalar::i32
                              : scalar::i64;
}

}  // namespace

vector_team::vector_team(const function& kernel, const outline& shape, unsigned lanes, std::vector<bool> is_volatile)
    : kernel_(kernel),
      shape_(shape),
      width_(lanes),
      is_volatile_(std::move(is_volatile)),
      lanes_(find_uniformity(kernel, shape, lanes)) {}

bool vector_team::is_one_vector(id access) const {
  const instruction& in = kernel_[access];
  const array_info& array = kernel_.array_of(access);
  if (is_atomic(in.code) || (in.code == op::load && !is_uniform(in.b))) return false;
  if (array.is_per_lane()) return is_uniform(in.a);
  const lane_shape& index = lanes_.shapes[in.a];
  return index.linear() && index.whole && index.stride == 1 && array.spacing() == 1 && !is_volatile_[in.immediate];
}

id vector_team::scalar_until(id at) const {
  const instruction& in = kernel_[at];
  if (in.code == op::if_begin) return is_uniform(in.a) ? none : shape_.end(at);
  if (in.code == op::loop_begin) return lanes_.masked[at] ? shape_.end(at) : none;
  if (in.code == op::store) {
    const bool is_for_all = is_uniform(in.a) && is_uniform(in.b) && !kernel_.array_of(at).is_per_lane();
    return is_for_all || is_one_vector(at) ? none : at;
  }
  if (!has_result(in.code) || is_uniform(at)) return none;
  return (is_access(in.code) ? is_one_vector(at) : has_vector_form(in.code)) ? none : at;
}

double vector_team::part_in_vectors() const {
  constexpr std::int64_t most_private_bytes = std::int64_t{64} * 1024;
  if (private_bytes(kernel_) * width_ > most_private_bytes) return 0;
  const frequencies runs = estimate_frequencies(kernel_, shape_);
  double in_vectors = 0;
  double in_lanes = 0;
  for (id at = 0; at < kernel_.size(); ++at) {
    const id last = scalar_until(at);
    if (last == none) {
      in_vectors += is_uniform(at) && kernel_[at].code != op::store ? 0 : runs.of[at];
      continue;
    }
    // Few lanes take a branch of their own, as a rule.
    const double lanes = last == at || kernel_[at].code == op::loop_begin ? 1 : 1.0 / width_;
    for (id inside = at; inside <= last; ++inside) {
      const op code = kernel_[inside].code;
      if (code == op::finish || code == op::barrier || code == op::clear) return 0;
      if (is_jump(code) && shape_.loop_of(inside) < at) return 0;
      in_lanes += lanes * runs.of[inside];
    }
    at = last;
  }
  return in_vectors / (in_vectors + in_lanes + 1);
}

std::string vector_team::all_lanes(id at, unsigned part) const {
  return is_uniform(at) ? fmt::format("({})(v{})", vector_of(kernel_[at].type), at) : fmt::format("w{}_{}", at, part);
}

// The last two arguments of vload16 and vstore16.
std::string vector_team::address(id access, unsigned part) const {
  const instruction& in = kernel_[access];
  return fmt::format("{}, array{} + v{} * {}", part, in.immediate, in.a,
                     kernel_.array_of(access).is_per_lane() ? width_ : 1);
}

std::string vector_team::in_any_lane(id condition) const {
  std::string all = all_lanes(condition, 0);
  for (unsigned part = 1; part < width_ / vector_lanes; ++part) all += " | " + all_lanes(condition, part);
  return fmt::format("any(-({}))", all);
}

void vector_team::for_each_part(const output& to, support::function_ref<std::string(unsigned)> line) const {
  for (unsigned part = 0; part < width_ / vector_lanes; ++part) to.line(line(part));
}

// A boolean is 0 or 1, as in scalar code, but vectors compare to 0 or -1.
std::string vector_team::expression(id at, unsigned part) const {
  const instruction& in = kernel_[at];
  const std::string type = vector_of(in.type);
  const auto operand = [&](id which) {
    return which == none ? std::string() : fmt::format("({})", all_lanes(which, part));
  };
  const std::string a = operand(in.a);
  const std::string b = operand(in.b);
  const auto wrapping = [&](const std::string& left, std::string_view sign, const std::string& right) {
    if (!is_signed(in.type)) return fmt::format("{} {} {}", left, sign, right);
    return fmt::format("as_{0}(as_{1}{2} {3} as_{1}{4})", type, vector_of(unsigned_of(in.type)), left, sign, right);
  };
  const auto negated = [&] { return is_float(in.type) ? "-" + a : wrapping(fmt::format("(({})(0))", type), "-", a); };
  switch (in.code) {
    case op::worker: {
      std::array<unsigned, vector_lanes> numbers{};
      std::iota(numbers.begin(), numbers.end(), part * vector_lanes);
      return fmt::format("({})({})", type, fmt::join(numbers, ", "));
    }
    case op::load: {
      const std::string loaded = fmt::format("vload16({})", address(at, part));
      return in.b == none ? loaded : fmt::format("v{} ? {} : ({})(0)", in.b, loaded, type);
    }
    case op::get: return operand(in.a);
    case op::cast: return fmt::format("convert_{}{}", type, a);
    case op::bit_cast: return fmt::format("as_{}{}", type, a);
    case op::negate: return negated();
    case op::abs:
      return is_float(in.type) ? "fabs" + a : fmt::format("select({0}, {1}, {0} < ({2})(0))", a, negated(), type);
    case op::bit_not: return "~" + a;
    case op::logical_not: return a + " ^ 1";
    case op::min: return fmt::format("select({0}, {1}, {1} < {0})", a, b);
    case op::max: return fmt::format("select({0}, {1}, {0} < {1})", a, b);
    case op::fma: return fmt::format("fma({}, {}, {})", a, b, operand(in.c));
    case op::select:
      return fmt::format("select({}, {}, convert_{}(-{}))", operand(in.c), b, vector_of(mask_for(in.type)), a);
    case op::add:
    case op::subtract:
    case op::multiply:
    case op::shift_left: return wrapping(a, infix(in.code), b);
    default: break;
  }
  const std::string result = fmt::format("{} {} {}", a, infix(in.code), b);
  return is_comparison(in.code) ? fmt::format("-convert_{}({})", type, result) : result;
}

void vector_team::print_vector(id at, const output& to) const {
  const instruction& in = kernel_[at];
  if (in.code == op::store && is_one_vector(at)) {
    for_each_part(to, [&](unsigned k) { return fmt::format("vstore16({}, {});", all_lanes(in.b, k), address(at, k)); });
  } else if (in.code == op::set && !is_uniform(in.a)) {
    for_each_part(to, [&](unsigned k) { return fmt::format("w{}_{} = {};", in.a, k, all_lanes(in.b, k)); });
  } else if (in.code == op::variable && !is_uniform(at)) {
    for_each_part(
        to, [&](unsigned k) { return fmt::format("{} w{}_{} = {};", vector_of(in.type), at, k, all_lanes(in.a, k)); });
  } else if (in.code == op::load && is_uniform(at) && !is_uniform(in.b)) {
    to.line(fmt::format("const {} v{} = {} ? array{}[v{} * {}] : 0;", type_name(in.type), at, in_any_lane(in.b),
                        in.immediate, in.a, kernel_.array_of(at).spacing()));
  } else if (!has_result(in.code) || is_uniform(at)) {
    to.as_scalar(at);
  } else {
    for_each_part(to, [&](unsigned k) {
      return fmt::format("const {} w{}_{} = {};", vector_of(in.type), at, k, expression(at, k));
    });
    if (!lanes_.shapes[at].linear()) return;
    if (in.code != op::get) return to.as_scalar(at);
    to.line(fmt::format("const {0} v{1} = w{1}_0.s0;", type_name(in.type), at));
  }
}

void vector_team::print_lane_by_lane(id first, id last, const output& to) const {
  std::set<id> used;
  std::set<id> changed;
  for (id at = first; at <= last; ++at) {
    const instruction& in = kernel_[at];
    for (const id operand : in.operands()) {
      if (operand < first) used.insert(operand);
    }
    if (in.code == op::atomic_compare_exchange && kernel_[in.b].b < first) used.insert(kernel_[in.b].b);
    if (in.code == op::set && in.a < first) changed.insert(in.a);
  }
  const auto type_of = [&](id at) { return type_name(kernel_[at].type); };
  if (has_result(kernel_[first].code)) {
    for_each_part(to, [&](unsigned k) { return fmt::format("{} w{}_{};", vector_of(kernel_[first].type), first, k); });
    to.line(fmt::format("{} lanes{}[{}];", type_of(first), first, width_));
    changed.insert(first);
  }
  const bool is_plain_branch = kernel_[first].code == op::if_begin && shape_.middle(first) + 1 == last;
  to.line(is_plain_branch ? fmt::format("if ({}) {{", in_any_lane(kernel_[first].a)) : "{");
  for (const id at : used) {
    // Lanes in step would share such a variable, as they do a loop's counter.
    if (is_uniform(at) && changed.contains(at)) to.line(fmt::format("const {0} start{1} = v{1};", type_of(at), at));
    if (is_uniform(at)) continue;
    to.line(fmt::format("{} lanes{}[{}];", type_of(at), at, width_));
    for_each_part(to, [&](unsigned k) { return fmt::format("vstore16(w{0}_{1}, {1}, lanes{0});", at, k); });
  }
  to.line(fmt::format("for (int lane = 0; lane < {}; ++lane) {{", width_));
  for (const id at : used) {
    if (!is_uniform(at)) to.line(fmt::format("{0} v{1} = lanes{1}[lane];", type_of(at), at));
    if (is_uniform(at) && changed.contains(at)) to.line(fmt::format("v{0} = start{0};", at));
  }
  for (id at = first; at <= last; ++at) to.as_scalar(at);
  std::erase_if(changed, [&](id at) { return is_uniform(at); });
  for (const id at : changed) to.line(fmt::format("lanes{0}[lane] = v{0};", at));
  to.line("}");
  for (const id at : changed)
    for_each_part(to, [&](unsigned k) { return fmt::format("w{0}_{1} = vload16({1}, lanes{0});", at, k); });
  to.line("}");
}

void vector_team::print(const output& to) const {
  to.line("const int lane = 0;");
  for (id at = 0; at < kernel_.size(); ++at) {
    if (const id last = scalar_until(at); last != none) {
      print_lane_by_lane(at, last, to);
      at = last;
    } else {
      print_vector(at, to);
    }
  }
}

}  // namespace yoke::ir::opencl

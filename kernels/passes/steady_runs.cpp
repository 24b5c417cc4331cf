// Along a row, (i + 1) % n rises by one for each item until it wraps, and i / n or i < n do not change at all. So each
// such result is computed once, for the first item of a run, and the run ends before any of them would jump.

#include <algorithm>

#include "analysis/uniformity.hpp"
#include "analysis/value_ranges.hpp"
#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// The accesses and branches that SIMD code must take lane by lane, or under a mask.
int count_of_uneven(const function& kernel) {
  const uniformity lanes = find_uniformity(kernel, outline(kernel), 2);
  int count = 0;
  for (const instruction& in : kernel.code) {
    if (is_access(in.code) || (in.code == op::if_begin && !in.is_rare())) count += lanes.shapes[in.a].varying() ? 1 : 0;
    if (in.code == op::load && in.b != none) count += lanes.shapes[in.b].varying() ? 1 : 0;
  }
  return count;
}

class run_finder {
 public:
  run_finder(const function& kernel, std::uint64_t shortest_period)
      : kernel_(kernel),
        shortest_period_(shortest_period),
        out_(kernel),
        motions_(kernel.size()),
        start_(kernel.size(), none),
        is_compared_(kernel.size()),
        room_(out_.constant(scalar::u64, longest_run)),
        holds_(out_.constant(scalar::boolean, 1)) {
    for (const instruction& in : kernel.code) {
      if (is_comparison(in.code)) is_compared_[in.a] = is_compared_[in.b] = true;
    }
  }

  steady_runs run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      if (!is_pure(in.code) || is_float(in.type) || in.code == op::lookup || in.code == op::expecting) continue;
      motions_[at] = motion_of(at);
      if (motions_[at] == motion::other) continue;
      start_[at] = is_column(in) ? index(run_start) : out_.copy(in, start_);
    }
    const id length = out_.select(holds_, plus(room_, 1), out_.constant(scalar::u64, 0));
    function length_formula = formula_of(out_.result(), length).value_or(function{});

    const id step = out_.apply(op::subtract, index(column_dimension), index(run_start));
    std::vector<id> renamed(kernel_.size(), none);
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      if (motions_[at] == motion::fixed) {
        renamed[at] = start_[at];
      } else if (motions_[at] == motion::resumed) {
        renamed[at] = out_.apply(op::add, start_[at], out_.cast(in.type, step));
      } else {
        renamed[at] = out_.copy(in, renamed);
      }
    }
    return {remove_dead_code(out_.finish()), std::move(length_formula)};
  }

 private:
  static constexpr std::uint64_t longest_run = std::uint64_t{1} << 40;

  /// Within a run, a result is the same for all items, or rises by one for each: by its own operation, or *resumed*
  /// from its value at the run's start.
  enum class motion : std::uint8_t { other, fixed, rising, resumed };

  static bool is_column(const instruction& in) { return in.code == op::index && in.immediate == column_dimension; }
  [[nodiscard]] bool is_fixed(id at) const { return at == none || motions_[at] == motion::fixed; }
  [[nodiscard]] bool rises(id at) const { return at != none && motions_[at] >= motion::rising; }

  id index(unsigned dimension) { return out_.add({.code = op::index, .type = scalar::i64, .immediate = dimension}); }
  id like(id value, std::int64_t number) {
    return out_.constant(out_.type_of(value), static_cast<std::uint64_t>(number));
  }
  id plus(id value, std::int64_t number) { return out_.apply(op::add, value, like(value, number)); }
  id highest(id value) { return like(value, static_cast<std::int64_t>(highest_of(out_.type_of(value)))); }

  void assume(id condition) { holds_ = out_.apply(op::logical_and, holds_, condition); }
  /// Ends the run with the item at which `x` reaches `last`. It is not yet above that, if the run has any item.
  void stop_at(id x, id last) {
    room_ =
        out_.apply(op::min, room_, out_.apply(op::subtract, out_.cast(scalar::u64, last), out_.cast(scalar::u64, x)));
  }
  void stay_at_least(id x, id least) {
    assume(out_.apply(op::less_equal, least, x));
    stop_at(x, highest(x));
  }

  [[nodiscard]] bool is_too_short(id last_of_period) {
    return out_.result().is_constant(last_of_period) && out_.result()[last_of_period].immediate + 1 < shortest_period_;
  }

  /// Lets only the `low` bits of `x` change.
  motion within_bits(id x, id low, motion result) {
    const scalar type = unsigned_of(out_.type_of(x));
    low = out_.cast(type, low);
    if (is_too_short(low)) return motion::other;
    stop_at(out_.apply(op::bit_and, out_.cast(type, x), low), low);
    return result;
  }

  motion of_bits(id at, id x, id mask) {
    const id low_zeros = plus(out_.apply(op::bit_and, mask, out_.apply(op::negate, mask)), -1);
    if (kernel_[at].code == op::bit_xor) return within_bits(x, low_zeros, motion::resumed);
    const bool picks_high_bits =
        out_.result().is_constant(mask) ? out_.result()[mask].immediate % 2 == 0 : is_compared_[at];
    if (picks_high_bits) return within_bits(x, low_zeros, motion::fixed);
    return within_bits(x, out_.apply(op::bit_and, mask, out_.apply(op::bit_not, plus(mask, 1))), motion::resumed);
  }

  motion of_division(op code, id x, id divisor) {
    if (is_too_short(plus(divisor, -1))) return motion::other;
    assume(out_.apply(op::less, like(x, 0), divisor));
    stay_at_least(x, like(x, 0));
    stop_at(out_.apply(op::remainder, x, divisor), plus(divisor, -1));
    return code == op::divide ? motion::fixed : motion::resumed;
  }

  motion of_comparison(const instruction& in, id x, id limit) {
    const bool tests_equality = in.code == op::equal || in.code == op::not_equal;
    const bool changes_at_limit = tests_equality || (in.code == op::less) == rises(in.a);
    const bool changes_after_limit = tests_equality || !changes_at_limit;
    id last = highest(x);
    if (changes_after_limit) last = out_.select(out_.apply(op::less_equal, x, limit), limit, last);
    if (changes_at_limit) last = out_.select(out_.apply(op::less, x, limit), plus(limit, -1), last);
    stop_at(x, last);
    return motion::fixed;
  }

  /// Where one side rises and the other does not, the run is where the first is chosen.
  motion of_selection(const instruction& in) {
    const auto is_known = [&](id at) { return motions_[at] != motion::other; };
    if (!is_fixed(in.a) || !is_known(in.b) || !is_known(in.c)) return motion::other;
    if (!rises(in.c)) assume(start_[in.a]);
    if (!rises(in.b)) assume(out_.apply(op::logical_not, start_[in.a]));
    return motion::resumed;
  }

  motion motion_of(id at) {
    const instruction& in = kernel_[at];
    if (is_column(in)) return motion::rising;
    if (is_fixed(in.a) && is_fixed(in.b) && is_fixed(in.c)) return motion::fixed;
    if (in.code == op::select) return of_selection(in);
    const bool is_first = rises(in.a) && is_fixed(in.b);
    if (!is_first && !(is_fixed(in.a) && rises(in.b))) return motion::other;
    const id x = start_[is_first ? in.a : in.b];
    const id other = in.b == none ? none : start_[is_first ? in.b : in.a];
    if (is_comparison(in.code)) return of_comparison(in, x, other);
    switch (in.code) {
      case op::add: return motion::rising;
      case op::subtract: return is_first ? motion::rising : motion::other;
      case op::cast:
        if (size_of(in.type) < 4) return motion::other;
        if (size_of(in.type) <= size_of(kernel_[in.a].type)) return motion::rising;
        stop_at(x, highest(x));
        return motion::resumed;
      case op::abs: stay_at_least(x, like(x, 0)); return motion::resumed;
      case op::max: stay_at_least(x, other); return motion::resumed;
      case op::min:
        assume(out_.apply(op::less_equal, x, other));
        stop_at(x, other);
        return motion::resumed;
      case op::divide:
      case op::remainder: return is_first ? of_division(in.code, x, other) : motion::other;
      case op::shift_right:
        if (!is_first) return motion::other;
        return within_bits(x, plus(out_.apply(op::shift_left, like(x, 1), other), -1), motion::fixed);
      case op::bit_and:
      case op::bit_xor: return of_bits(at, x, other);
      default: return motion::other;
    }
  }

  const function& kernel_;
  const std::uint64_t shortest_period_;
  builder out_;
  std::vector<motion> motions_;
  std::vector<id> start_;  ///< Each result's value at the run's first item.
  std::vector<bool> is_compared_;
  id room_;   ///< The items that may follow the first.
  id holds_;  ///< Whether a run can start here at all.
};

/// SIMD code converts an i64 quickly only if it is known to be small, which a resumed result no longer is.
function with_narrow_conversions(const function& kernel) {
  const std::vector<value_range> ranges = find_value_ranges(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const bool is_small = in.code == op::cast && is_float(in.type) && is_integer(kernel[in.a].type) &&
                          ranges[in.a].within(value_range::of(scalar::i32));
    renamed[at] = is_small ? out.cast(in.type, out.cast(scalar::i32, renamed[in.a])) : out.copy(in, renamed);
  }
  return out.finish();
}

}  // namespace

std::optional<function> formula_of(const function& kernel, id result) {
  function formula = kernel;
  formula.code.resize(result + 1);
  // Only the branch on the result is left to keep anything alive.
  for (instruction& in : formula.code) {
    if (!is_pure(in.code)) in = {op::variable};
  }
  formula.code.push_back({.code = op::if_begin, .a = result});
  formula = remove_dead_code(formula);
  formula.code.pop_back();
  if (std::ranges::count(formula.code, op::variable, &instruction::code) > 0) return std::nullopt;
  return formula;
}

std::optional<steady_runs> find_steady_runs(const function& kernel, std::uint64_t shortest_period) {
  const int before = kernel.has_teams() ? 0 : count_of_uneven(kernel);
  if (before == 0) return std::nullopt;
  const function narrowed = with_narrow_conversions(kernel);
  steady_runs found = run_finder(narrowed, shortest_period).run();
  if (count_of_uneven(found.kernel) >= before) return std::nullopt;
  return found;
}

}  // namespace yoke::ir

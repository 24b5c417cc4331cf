// Along a row, (i + 1) % n rises by one for each item until it wraps, and i / n or i < n do not change at all. So each
// such result is computed once, for the first item of a run, and the run ends before any of them would jump.

#include <algorithm>

#include "analysis/constant_counts.hpp"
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

/// Within a run, a result is the same for all items, or rises by one for each: by its own operation, or *resumed* from
/// an operand that rises. One that is *counted* is the same for all items, but follows short loops' counters.
enum class motion : std::uint8_t { other, fixed, counted, rising, resumed };

struct course {
  motion moves = motion::other;
  id start = none;           ///< Its lowest value at the run's first item, as a new result.
  std::uint64_t spread = 0;  ///< How much higher counters can make it.
  id from = none;            ///< If it is resumed: the operand.
};

class run_finder {
 public:
  run_finder(const function& kernel, std::uint64_t shortest_period)
      : kernel_(kernel),
        shortest_period_(shortest_period),
        out_(kernel),
        courses_(kernel.size()),
        starts_(kernel.size(), none),
        is_compared_(kernel.size()),
        room_(out_.constant(scalar::u64, longest_run)),
        holds_(out_.constant(scalar::boolean, 1)) {
    for (const instruction& in : kernel.code) {
      if (is_comparison(in.code)) is_compared_[in.a] = is_compared_[in.b] = true;
    }
  }

  steady_runs run() {
    note_counters();
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      if (is_pure(in.code) && !is_float(in.type) && in.code != op::lookup && in.code != op::expecting) follow(at);
      starts_[at] = courses_[at].start;
    }
    const id length = out_.select(holds_, plus(room_, 1), out_.constant(scalar::u64, 0));
    function length_formula = formula_of(out_.result(), length).value_or(function{});

    std::vector<id> renamed(kernel_.size(), none);
    for (id at = 0; at < kernel_.size(); ++at) {
      const course& own = courses_[at];
      if (own.moves == motion::fixed) {
        renamed[at] = own.start;
      } else if (own.moves == motion::resumed) {
        const id risen = own.spread == 0 ? out_.apply(op::subtract, index(column_dimension), index(run_start))
                                         : out_.apply(op::subtract, renamed[own.from], starts_[own.from]);
        renamed[at] = out_.apply(op::add, own.start, out_.cast(kernel_[at].type, risen));
      } else {
        renamed[at] = out_.copy(kernel_[at], renamed);
      }
    }
    return {remove_dead_code(out_.finish()), std::move(length_formula)};
  }

 private:
  static constexpr std::uint64_t longest_run = std::uint64_t{1} << 40;
  /// A counter that goes further would leave few rows a run.
  static constexpr std::uint64_t widest_spread = 128;

  [[nodiscard]] bool is_fixed(id at) const { return at == none || courses_[at].moves == motion::fixed; }
  [[nodiscard]] bool rises(id at) const { return at != none && courses_[at].moves >= motion::rising; }
  [[nodiscard]] bool is_known(id at) const { return at == none || courses_[at].moves != motion::other; }

  id index(unsigned dimension) { return out_.add({.code = op::index, .type = scalar::i64, .immediate = dimension}); }
  id like(id value, std::int64_t number) {
    return out_.constant(out_.type_of(value), static_cast<std::uint64_t>(number));
  }
  id plus(id value, std::int64_t number) { return out_.apply(op::add, value, like(value, number)); }
  id highest(id value) { return like(value, static_cast<std::int64_t>(highest_of(out_.type_of(value)))); }

  void note_counters() {
    const outline shape(kernel_);
    for (id loop = 0; loop < kernel_.size(); ++loop) {
      const std::optional<constant_count> count =
          kernel_[loop].code == op::loop_begin ? constant_count_of(kernel_, shape, loop, widest_spread) : std::nullopt;
      if (!count || count->passes == 0 || count->step != 1) continue;
      // Before the test, and after the step, the counter may be one too high.
      const id tested = kernel_[shape.test(loop)].a;
      const auto uses_counter = [&](const instruction& in) {
        return &in != &kernel_[tested] && std::ranges::any_of(in.operands(), [&](id at) {
          return at != none && kernel_[at].code == op::get && kernel_[at].a == count->counter;
        });
      };
      if (std::any_of(&kernel_[loop], &kernel_[shape.test(loop)], uses_counter)) continue;
      const instruction& first = kernel_[kernel_[count->counter].a];
      for (id at = loop; kernel_[at].code != op::set || kernel_[at].a != count->counter; ++at) {
        if (kernel_[at].code == op::get && kernel_[at].a == count->counter && size_of(first.type) >= 4)
          courses_[at] = {motion::counted, out_.constant(first.type, first.immediate), count->passes - 1};
      }
    }
  }

  void assume(id condition) { holds_ = out_.apply(op::logical_and, holds_, condition); }

  /// Ends the run before `x` can pass `last`. It starts no higher than that, if the run has any item.
  void stop_at(const course& x, id last) {
    const id gap = out_.apply(op::subtract, out_.cast(scalar::u64, last), out_.cast(scalar::u64, x.start));
    const id spread = out_.constant(scalar::u64, x.spread);
    if (x.spread != 0) assume(out_.apply(op::less_equal, spread, gap));
    room_ = out_.apply(op::min, room_, out_.apply(op::subtract, gap, spread));
  }
  void stay_at_least(const course& x, id least) {
    assume(out_.apply(op::less_equal, least, x.start));
    stop_at(x, highest(x.start));
  }

  [[nodiscard]] bool is_too_short(const course& x, id last_of_period) {
    if (!out_.result().is_constant(last_of_period)) return false;
    const std::uint64_t period = out_.result()[last_of_period].immediate + 1;
    return period < shortest_period_ + x.spread;
  }

  /// Lets only the `low` bits of `x` change.
  motion within_bits(const course& x, id low, motion result) {
    const scalar type = unsigned_of(out_.type_of(x.start));
    low = out_.cast(type, low);
    if (is_too_short(x, low)) return motion::other;
    stop_at({.start = out_.apply(op::bit_and, out_.cast(type, x.start), low), .spread = x.spread}, low);
    return result;
  }

  motion of_bits(id at, const course& x, id mask) {
    const id low_zeros = plus(out_.apply(op::bit_and, mask, out_.apply(op::negate, mask)), -1);
    if (kernel_[at].code == op::bit_xor) return within_bits(x, low_zeros, motion::resumed);
    const bool picks_high_bits =
        out_.result().is_constant(mask) ? out_.result()[mask].immediate % 2 == 0 : is_compared_[at];
    if (picks_high_bits) return within_bits(x, low_zeros, motion::fixed);
    return within_bits(x, out_.apply(op::bit_and, mask, out_.apply(op::bit_not, plus(mask, 1))), motion::resumed);
  }

  motion of_division(op code, const course& x, id divisor) {
    if (is_too_short(x, plus(divisor, -1))) return motion::other;
    assume(out_.apply(op::less, like(divisor, 0), divisor));
    stay_at_least(x, like(divisor, 0));
    stop_at({.start = out_.apply(op::remainder, x.start, divisor), .spread = x.spread}, plus(divisor, -1));
    return code == op::divide ? motion::fixed : motion::resumed;
  }

  motion of_comparison(const instruction& in, const course& x, id limit) {
    const bool tests_equality = in.code == op::equal || in.code == op::not_equal;
    const bool changes_at_limit = tests_equality || (in.code == op::less) == rises(in.a);
    const bool changes_after_limit = tests_equality || !changes_at_limit;
    id last = highest(limit);
    if (changes_after_limit) last = out_.select(out_.apply(op::less_equal, x.start, limit), limit, last);
    if (changes_at_limit) last = out_.select(out_.apply(op::less, x.start, limit), plus(limit, -1), last);
    stop_at(x, last);
    return motion::fixed;
  }

  /// For an operation on something that rises, and at most one fixed `other`.
  motion of_rising(id at, const course& x, id other) {
    const instruction& in = kernel_[at];
    if (is_comparison(in.code)) return of_comparison(in, x, other);
    switch (in.code) {
      case op::cast:
        if (size_of(in.type) < 4) return motion::other;
        if (size_of(in.type) <= size_of(kernel_[in.a].type)) return motion::rising;
        stop_at(x, highest(x.start));
        return x.spread == 0 ? motion::resumed : motion::rising;
      case op::abs: stay_at_least(x, like(x.start, 0)); return motion::resumed;
      case op::max: stay_at_least(x, other); return motion::resumed;
      case op::min:
        assume(out_.apply(op::less_equal, x.start, other));
        stop_at(x, other);
        return motion::resumed;
      case op::divide:
      case op::remainder: return rises(in.a) ? of_division(in.code, x, other) : motion::other;
      case op::shift_right:
        if (!rises(in.a)) return motion::other;
        return within_bits(x, plus(out_.apply(op::shift_left, like(other, 1), other), -1), motion::fixed);
      case op::bit_and:
      case op::bit_xor: return of_bits(at, x, other);
      default: return motion::other;
    }
  }

  course of_sum(const instruction& in) {
    const course& a = courses_[in.a];
    const course& b = courses_[in.b];
    const bool subtracts = in.code == op::subtract;
    if ((rises(in.b) && (subtracts || rises(in.a))) || a.spread + b.spread > 2 * widest_spread) return {};
    const id start =
        out_.apply(in.code, a.start, subtracts ? plus(b.start, static_cast<std::int64_t>(b.spread)) : b.start);
    return {rises(in.a) || rises(in.b) ? motion::rising : motion::counted, start, a.spread + b.spread};
  }

  /// Where one side rises and the other is fixed, the run is where the first is chosen.
  course of_selection(const instruction& in) {
    if (!is_fixed(in.a)) return {};
    if (rises(in.b) && rises(in.c))
      return {motion::rising, out_.copy(in, starts_), std::max(courses_[in.b].spread, courses_[in.c].spread)};
    const id side = rises(in.b) ? in.b : in.c;
    if (!rises(side) || !is_fixed(side == in.b ? in.c : in.b)) return {};
    assume(side == in.b ? starts_[in.a] : out_.apply(op::logical_not, starts_[in.a]));
    return {motion::resumed, starts_[side], courses_[side].spread, side};
  }

  /// A counter does not wrap, but a sum with it may have, which a wider type would show.
  course of_counted_cast(const instruction& in) {
    if (kernel_[in.a].code != op::get && size_of(in.type) > size_of(kernel_[in.a].type)) return {};
    return {motion::counted, out_.copy(in, starts_), courses_[in.a].spread};
  }

  void follow(id at) {
    const instruction& in = kernel_[at];
    course& own = courses_[at];
    if (!is_known(in.a) || !is_known(in.b) || !is_known(in.c)) return;
    const id moving = rises(in.a) ? in.a : in.b;
    const id other = moving == in.a ? in.b : in.a;
    if (in.code == op::index && in.immediate == column_dimension) {
      own = {motion::rising, index(run_start)};
    } else if (is_fixed(in.a) && is_fixed(in.b) && is_fixed(in.c)) {
      own = {motion::fixed, out_.copy(in, starts_)};
    } else if (in.code == op::select) {
      own = of_selection(in);
    } else if (in.code == op::add || in.code == op::subtract) {
      own = of_sum(in);
    } else if (rises(moving) && is_fixed(other)) {
      const motion moves = of_rising(at, courses_[moving], other == none ? none : starts_[other]);
      if (moves != motion::other)
        own = {moves, out_.copy(in, starts_), moves == motion::fixed ? 0 : courses_[moving].spread, moving};
    } else if (in.code == op::cast && size_of(in.type) >= 4) {
      own = of_counted_cast(in);
    }
  }

  const function& kernel_;
  const std::uint64_t shortest_period_;
  builder out_;
  std::vector<course> courses_;
  std::vector<id> starts_;  ///< Those of the courses.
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

std::optional<steady_runs> find_steady_runs(const function& kernel, std::uint64_t shortest_period) {
  const int before = kernel.has_teams() ? 0 : count_of_uneven(kernel);
  if (before == 0) return std::nullopt;
  const function narrowed = with_narrow_conversions(kernel);
  steady_runs found = run_finder(narrowed, shortest_period).run();
  if (count_of_uneven(found.kernel) >= before) return std::nullopt;
  return found;
}

}  // namespace yoke::ir

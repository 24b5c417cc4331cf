// for_. Its test compares the counter with the bound, which the analyses can follow. Where the last step could carry
// the counter round its type's end, the test also looks for the values that only a wrapped counter can have.

#include <algorithm>

#include "trace/recorder.hpp"

namespace yoke::detail {
namespace {

using ir::wide;

operand plain(scalar type, wide number) { return {ir::wrap(type, static_cast<std::uint64_t>(number)), 0, type}; }

/// The least and the greatest number that an operand can be.
std::pair<wide, wide> limits_of(operand x) {
  if (x.trace != 0) return {ir::lowest_of(x.type), ir::highest_of(x.type)};
  return {ir::number_of(x.type, x.payload), ir::number_of(x.type, x.payload)};
}

operand both_hold(operand a, operand b) { return record(op::logical_and, scalar::boolean, a, b); }
operand either_holds(operand a, operand b) { return record(op::logical_or, scalar::boolean, a, b); }

class loop_opener {
 public:
  /// An unsigned counter cannot be compared with a negative bound, so such a loop counts in 64 signed bits.
  loop_opener(scalar type, operand first, operand last, operand step)
      : type_(may_be_negative(first) || may_be_negative(last) ? with_sign(type) : type),
        last_(last),
        step_(step),
        end_(record_variable(type_, last)),
        loop_{.counter = record_variable(type_, first), .stride = record_variable(type_, step)} {
    if (std::max(limits_of(first).second, limits_of(last).second) > ir::highest_of(type_)) {
      loop_.high = high_half(first);
      loop_.high_stride = high_half(step);
      high_end_ = high_half(last);
    } else if (may_wrap(true) || may_wrap(false)) {
      loop_.is_first = record_variable(scalar::boolean, operand{1});
    }
    record_marker(op::loop_begin);
    record_condition(op::loop_test, test());
    loop_.value = record_variable(type, loop_.counter);
  }

  [[nodiscard]] const counted_loop& opened() const { return loop_; }

 private:
  static scalar with_sign(scalar type) { return ir::is_signed(type) ? type : scalar::i64; }

  static bool may_be_negative(operand x) { return limits_of(x).first < 0; }

  /// What lies above a number's low 64 bits: 0 or -1.
  static operand high_half(operand x) {
    return record(op::negate, scalar::i32, record(op::less, x.type, x, plain(x.type, 0)));
  }

  /// For a loop between a negative number and one of 2^63 or more, whose counter has a second word.
  static operand is_below(operand high, operand low, operand other_high, operand other_low) {
    const operand by_low =
        both_hold(record(op::equal, scalar::i32, high, other_high), record(op::less, scalar::u64, low, other_low));
    return either_holds(record(op::less, scalar::i32, high, other_high), by_low);
  }

  [[nodiscard]] bool may_wrap(bool rises) const {
    const auto [lowest_step, highest_step] = limits_of(step_);
    const auto [lowest_end, highest_end] = limits_of(last_);
    if (rises) return highest_step > 1 && highest_end - 1 + highest_step > ir::highest_of(type_);
    return lowest_step < -1 && lowest_end + 1 + lowest_step < ir::lowest_of(type_);
  }

  /// A counter that has wrapped is less than one step from the end of its type at which it came back in.
  [[nodiscard]] operand has_not_wrapped(bool rises) const {
    const operand edge =
        record(op::add, type_, plain(type_, rises ? ir::lowest_of(type_) : ir::highest_of(type_)), loop_.stride);
    operand inside =
        rises ? record(op::less_equal, type_, edge, loop_.counter) : record(op::less_equal, type_, loop_.counter, edge);
    if (ir::size_of(step_.type) > ir::size_of(type_)) {
      const wide widest = ir::highest_of(ir::unsigned_of(type_));
      inside = both_hold(inside, rises ? record(op::less_equal, step_.type, step_, plain(step_.type, widest))
                                       : record(op::less_equal, step_.type, plain(step_.type, -widest), step_));
    }
    return either_holds(loop_.is_first, inside);
  }

  [[nodiscard]] operand goes_on(bool rises) const {
    if (loop_.high.trace != 0) {
      return rises ? is_below(loop_.high, loop_.counter, high_end_, end_)
                   : is_below(high_end_, end_, loop_.high, loop_.counter);
    }
    const operand is_short =
        rises ? record(op::less, type_, loop_.counter, end_) : record(op::less, type_, end_, loop_.counter);
    return may_wrap(rises) ? both_hold(is_short, has_not_wrapped(rises)) : is_short;
  }

  [[nodiscard]] operand test() const {
    const auto [lowest_step, highest_step] = limits_of(step_);
    if (step_.trace == 0) return lowest_step == 0 ? operand{} : goes_on(lowest_step > 0);
    const operand zero = plain(step_.type, 0);
    const operand rising = both_hold(record(op::not_equal, step_.type, step_, zero), goes_on(true));
    if (lowest_step == 0) return rising;
    const operand is_negative = record(op::less, step_.type, step_, zero);
    const operand up = both_hold(record(op::logical_not, scalar::boolean, is_negative), rising);
    return either_holds(up, both_hold(is_negative, goes_on(false)));
  }

  scalar type_;  ///< The counter's.
  operand last_;
  operand step_;
  operand end_;
  operand high_end_;
  counted_loop loop_;
};

}  // namespace

counted_loop begin_counted_loop(scalar type, operand first, operand last, operand step) {
  ir::current_recorder();
  // The step is read once, also if it is an element or the body assigns to it.
  if (step.trace != 0) step = record_variable(step.type, step);
  return loop_opener(type, first, last, step).opened();
}

void end_counted_loop(counted_loop& loop) {
  record_marker(op::loop_next);
  record_assignment(loop.counter, record(op::add, loop.counter.type, loop.counter, loop.stride));
  if (loop.high.trace != 0) {
    const operand carry = record(op::less, scalar::u64, loop.counter, loop.stride);
    record_assignment(loop.high,
                      record(op::add, scalar::i32, loop.high, record(op::add, scalar::i32, loop.high_stride, carry)));
  }
  if (loop.is_first.trace != 0) record_assignment(loop.is_first, {});
  record_marker(op::loop_end);
}

}  // namespace yoke::detail

// An item that goes out of bounds does not jump away, which would put masks on all of its code. It clears a flag, after
// which it writes nothing, makes no guarded load and leaves every loop that data steers. It reports when it ends. The
// hasty and the abrupt forms of faults.hpp do without the flag where they can.
//
// In a team each member has such a flag for each phase, so that all reach the barrier. The team ends after that.

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/deciding_slots.hpp"
#include "analysis/index_offsets.hpp"
#include "ir/builder.hpp"
#include "ir/faults.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// The instruction, or the outermost loop around it: the first place that may run after it has.
id earliest_after(const outline& shape, id at) {
  while (shape.loop_of(at) != none) at = shape.loop_of(at);
  return at;
}

/// Before this instruction, an item has changed nothing that would make it do otherwise if it ran again.
id repeatable_until(const function& kernel, const outline& shape) {
  std::vector<bool> is_read(kernel.arrays.size());
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code == op::load || is_atomic(kernel[at].code)) is_read[kernel.array_of(at).alias] = true;
  }
  for (id at = 0; at < kernel.size(); ++at) {
    if (!is_write(kernel[at].code) || kernel.array_of(at).is_private() || !is_read[kernel.array_of(at).alias]) continue;
    return shape.loop_of(at) == none ? at + 1 : earliest_after(shape, at);
  }
  return kernel.size();
}

class access_guarding {
 public:
  /// The guards before `hasty_until` become `require`. With `is_abrupt`, the others report and finish at once.
  access_guarding(const function& kernel, const std::vector<bool>& wanted, scalar word, id hasty_until,
                  bool is_abrupt = false)
      : kernel_(kernel),
        shape_(kernel),
        wanted_(wanted),
        word_(word),
        hasty_until_(hasty_until),
        is_abrupt_(is_abrupt || kernel.has_teams()),
        faults_(static_cast<std::uint32_t>(kernel.arrays.size())),
        out_(kernel),
        renamed_(kernel.size(), none) {
    for (id at = hasty_until; at < kernel.size() && flagged_from_ == none && !is_abrupt_; ++at) {
      if (wanted[at]) flagged_from_ = earliest_after(shape_, at);
    }
    if (std::ranges::count(wanted, true) == 0) return;
    from_data_ = depends_on_data(kernel);
    offsets_ = find_index_offsets(kernel);
    out_.result().arrays.push_back(
        {.type = word, .stride = size_of(word), .alias = faults_, .accumulates = op::min, .holds_faults = true});
  }

  function run() {
    if (flagged_from_ != none) declare_report();
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      const bool is_flagged = flagged_from_ != none && at >= flagged_from_;
      if (in.code == op::finish && is_flagged) report_if_failed();
      if (in.is_member_loop() && shape_.phase_of(at) == none) begin_phase(at);
      if (in.code == op::loop_next && is_members_body(shape_.parent(at))) end_member();
      if (in.code == op::if_begin && shape_.end(at) == at + 2) {
        at += 2;  // An empty branch kept a load for its guard's sake, which now stands by itself.
      } else if (in.code == op::column) {
        renamed_[at] = renamed_[in.a];
      } else if (is_access(in.code)) {
        renamed_[at] = access(at, is_flagged);
      } else if (in.code == op::loop_test && is_flagged && may_run_on(shape_.parent(at))) {
        out_.add({.code = op::loop_test, .a = out_.apply(op::logical_and, renamed_[in.a], out_.get(is_alive_))});
      } else {
        renamed_[at] = out_.copy(in, renamed_);
      }
      if (in.code == op::loop_test && is_members_body(shape_.parent(at))) begin_member(shape_.parent(at));
      if (in.code == op::loop_end && shape_.phase_of(at) == shape_.parent(at)) end_phase();
    }
    if (flagged_from_ != none) report_if_failed();
    return remove_dead_code(out_.finish());
  }

  /// The guarded accesses, in the order of their numbers.
  std::vector<instruction> accesses;

 private:
  id number(std::uint64_t value) { return out_.constant(scalar::u64, value); }
  id argument(fault_value which) {
    const std::uint64_t slot = kernel_.first_size_slot + faults_ + 1 + static_cast<std::uint64_t>(which);
    return out_.add({.code = op::argument, .type = scalar::u64, .immediate = slot});
  }

  [[nodiscard]] bool is_members_body(id loop) const {
    return kernel_[loop].is_member_loop() && kernel_[loop].member_dimension() == column_dimension;
  }

  void begin_phase(id phase) {
    for (id at = std::max(phase, hasty_until_); at < shape_.end(phase) && has_failed_ == none; ++at) {
      if (wanted_[at]) has_failed_ = out_.variable(out_.constant(scalar::boolean, 0));
    }
  }

  void begin_member(id body) {
    if (has_failed_ == none) return;
    is_abrupt_ = false;
    declare_report();
    flagged_from_ = std::max(body, hasty_until_);
    while (!wanted_[flagged_from_]) ++flagged_from_;
    while (shape_.loop_of(flagged_from_) != body) flagged_from_ = shape_.loop_of(flagged_from_);
  }

  void end_member() {
    if (has_failed_ == none) return;
    report_if_failed();
    flagged_from_ = none;
    is_abrupt_ = true;
  }

  void end_phase() {
    if (has_failed_ != none)
      out_.if_holds(out_.get(std::exchange(has_failed_, none)), [&] { out_.add({op::finish}); }, true);
  }

  /// Whether the loop might never end for an item whose loads have failed.
  [[nodiscard]] bool may_run_on(id loop) const {
    return shape_.breaks(loop) || shape_.finishes(loop) || from_data_[kernel_[shape_.test(loop)].a];
  }

  /// Whether every item that gets to `at` has been at `earlier`, since it last computed what both use.
  [[nodiscard]] bool has_passed(id earlier, id at) const {
    const id around = shape_.parent(earlier);
    return around == none ||
           (shape_.contains(around, at) && (earlier < shape_.middle(around)) == (at < shape_.middle(around)));
  }

  /// False if the pair has been compared on the way here. Notes it otherwise, unless the access has a condition.
  bool is_new(id at, id index, std::uint64_t limit) {
    const auto known = compared_.find({index, limit});
    if (known != compared_.end() && has_passed(known->second, at)) return false;
    if (kernel_[at].code != op::load || kernel_[at].b == none) compared_[{index, limit}] = at;
    return true;
  }

  /// One `require` for this access and for those that are sure to follow soon at nearby indices, as a struct's fields
  /// do.
  void require_jointly(id at, id condition) {
    constexpr id furthest = 512;
    std::map<std::uint64_t, std::int64_t> highest{{kernel_[at].immediate, offsets_[at].offset}};  // By array.
    std::int64_t lowest = offsets_[at].offset;
    const id end = condition == none ? std::min(at + furthest, hasty_until_) : at;
    for (id next = at + 1; next < end && !is_control(kernel_[next].code); ++next) {
      const instruction& in = kernel_[next];
      if (!wanted_[next] || offsets_[next].formula != offsets_[at].formula || (in.code == op::load && in.b != none) ||
          !is_new(at, in.a, in.immediate))
        continue;
      const std::int64_t offset = offsets_[next].offset;
      std::int64_t& high = highest.try_emplace(in.immediate, offset).first->second;
      high = std::max(high, offset);
      lowest = std::min(lowest, offset);
    }
    const auto plus = [&](id value, std::int64_t more) {
      return out_.apply(op::add, value, out_.constant(scalar::i64, static_cast<std::uint64_t>(more)));
    };
    id limit = none;
    for (const auto& [array, high] : highest) {
      id room = plus(out_.count_of(array), lowest - high);
      if (high > lowest) room = out_.apply(op::max, room, out_.constant(scalar::i64, 0));
      limit = limit == none ? room : out_.apply(op::min, limit, room);
    }
    out_.add({op::require, scalar::i64, plus(renamed_[kernel_[at].a], lowest - offsets_[at].offset), condition, limit});
  }

  void guard(id at, id condition) {
    const instruction& in = kernel_[at];
    const instruction& index = kernel_[in.a];
    const std::uint64_t which = accesses.size();
    accesses.push_back(in);
    const auto compare = [&](id value, id limit, bool is_column) {
      value = out_.cast(scalar::u64, value);
      limit = out_.cast(scalar::u64, limit);
      id fails = out_.apply(op::less_equal, limit, value);
      if (!is_abrupt_) fails = out_.apply(op::logical_and, out_.get(is_alive_), fails);
      if (condition != none) fails = out_.apply(op::logical_and, condition, fails);
      out_.if_holds(fails, [&] { note_fault(at, which, value, is_column ? limit : none); }, true);
    };
    constexpr std::uint64_t after_arrays = std::uint64_t{1} << 32;
    const bool has_column = index.code == op::column && is_new(at, index.b, after_arrays + index.c);
    const bool has_element = is_new(at, in.a, in.immediate);
    if (at < hasty_until_) {
      if (has_column) out_.add({op::require, scalar::i64, renamed_[index.b], condition, renamed_[index.c]});
      if (has_element) require_jointly(at, condition);
    } else {
      if (has_column) compare(renamed_[index.b], renamed_[index.c], true);
      if (has_element) compare(renamed_[in.a], out_.count_of(in.immediate), false);
    }
  }

  id access(id at, bool is_flagged) {
    const instruction& original = kernel_[at];
    instruction in = original;
    in.a = renamed_[in.a];
    in.b = in.b == none ? none : renamed_[in.b];
    in.c = none;
    if (wanted_[at]) guard(at, in.code == op::load ? in.b : none);
    if (!is_flagged || (!wanted_[at] && (in.code == op::load || kernel_.array_of(at).is_private())))
      return out_.add(in);
    if (in.code == op::load) {
      in.b = in.b == none ? out_.get(is_alive_) : out_.apply(op::logical_and, in.b, out_.get(is_alive_));
      return out_.add(in);
    }
    const id result = out_.variable(out_.constant(in.type, 0));
    out_.if_holds(out_.get(is_alive_), [&] {
      const id made = out_.add(in);
      if (is_atomic(in.code)) out_.set(result, made);
    });
    return out_.get(result);
  }

  void declare_report() {
    is_alive_ = out_.variable(out_.constant(scalar::boolean, 1));
    which_ = out_.variable(number(0));
    element_ = out_.variable(number(0));
    position_ = out_.variable(number(0));
  }

  id own_position(id access) {
    id position = argument(fault_value::first_position);
    for (unsigned d = dimensions - kernel_.rank; d < dimensions; ++d) {
      id term = out_.cast(scalar::u64, out_.add({.code = op::index, .type = scalar::i64, .immediate = d}));
      if (d != column_dimension)
        term = out_.apply(op::multiply, term,
                          argument(d == row_dimension ? fault_value::row_step : fault_value::plane_step));
      position = out_.apply(op::add, position, term);
    }
    if (!kernel_.has_teams()) return position;
    position = out_.apply(op::multiply, position, number(static_cast<std::uint64_t>(positions_per_item(kernel_))));
    std::uint64_t step = 1;
    for (id loop = shape_.loop_of(access); loop != none; loop = shape_.loop_of(loop)) {
      if (!kernel_[loop].is_member_loop()) continue;
      const id member = out_.cast(scalar::u64, renamed_[kernel_[kernel_[shape_.test(loop)].a].a]);
      position = out_.apply(op::add, position, out_.apply(op::multiply, member, number(step)));
      step *= static_cast<std::uint64_t>(kernel_.members[kernel_[loop].member_dimension()]);
    }
    return out_.apply(op::add, position, number(shape_.phase_of(access) == none ? 0 : 1));
  }

  void note_fault(id at, std::uint64_t which, id element, id columns) {
    const instruction& in = kernel_[at];
    id described = number(which);
    if (columns != none) {
      const id above = out_.apply(op::add, columns, number(1));
      described =
          out_.apply(op::bit_or, described, out_.apply(op::shift_left, above, number(bounds_guards::access_bits)));
    }
    const id position = in.c == none ? own_position(at) : out_.cast(scalar::u64, renamed_[in.c]);
    if (is_abrupt_) {
      report(position, {described, element});
      out_.add({op::finish});
      return;
    }
    out_.set(is_alive_, out_.constant(scalar::boolean, 0));
    out_.set(which_, described);
    out_.set(element_, element);
    out_.set(position_, position);
  }

  id lower_word(id at, id value) {
    return out_.add({op::atomic_min, word_, out_.cast(scalar::i64, at), out_.cast(word_, value), none, faults_});
  }

  void report_if_failed() {
    const auto report_it = [&] {
      const std::array numbers{out_.get(which_), out_.get(element_)};
      report(out_.get(position_), numbers);
      if (has_failed_ != none) out_.set(has_failed_, out_.constant(scalar::boolean, 1));
    };
    out_.if_holds(out_.apply(op::logical_not, out_.get(is_alive_)), report_it, true);
  }

  /// As faults.hpp describes. Only an item that is the lowest so far needs to say more than its position.
  void report(id position, const std::array<id, 2>& numbers) {
    const id piece_bits = argument(fault_value::piece_bits);
    const id key = out_.apply(op::shift_left, position, piece_bits);
    const id mask = out_.apply(op::subtract, out_.apply(op::shift_left, number(1), piece_bits), number(1));
    out_.if_holds(out_.apply(op::less, key, out_.cast(scalar::u64, lower_word(number(0), key))), [&] {
      const id pass = out_.variable(number(0));
      out_.add({op::loop_begin});
      const id k = out_.get(pass);
      const id shift = out_.apply(op::multiply, k, piece_bits);
      out_.add({.code = op::loop_test, .a = out_.apply(op::less, shift, number(64))});
      for (std::size_t turn = 0; turn < numbers.size(); ++turn) {
        const id piece = out_.apply(op::bit_and, out_.apply(op::shift_right, numbers[turn], shift), mask);
        const id at = out_.apply(op::add, out_.apply(op::multiply, k, number(2)), number(1 + turn));
        lower_word(at, out_.apply(op::bit_or, key, piece));
      }
      out_.add({op::loop_next});
      out_.set(pass, out_.apply(op::add, out_.get(pass), number(1)));
      out_.add({op::loop_end});
    });
  }

  const function& kernel_;
  const outline shape_;
  const std::vector<bool>& wanted_;
  std::vector<bool> from_data_;
  std::vector<index_offset> offsets_;
  const scalar word_;
  const id hasty_until_;
  bool is_abrupt_;  ///< A team's own code always is.
  const std::uint32_t faults_;
  builder out_;
  std::vector<id> renamed_;
  id flagged_from_ = none;                               ///< From here on an item may have failed.
  std::map<std::pair<id, std::uint64_t>, id> compared_;  ///< For an index and an array or a column's limit: where.
  id has_failed_ = none;                                 ///< In a phase with guards: whether any member has.
  id is_alive_ = none;
  id which_ = none;
  id element_ = none;
  id position_ = none;
};

}  // namespace

function guard_accesses(const function& kernel, const std::vector<bool>& wanted, bool has_long_faults) {
  const scalar word = has_long_faults ? scalar::u64 : scalar::u32;
  access_guarding full(kernel, wanted, word, 0);
  function guarded = full.run();
  if (full.accesses.empty()) return guarded;
  bounds_guards guards{std::move(full.accesses), std::nullopt, std::nullopt};
  // Each of its guards has a report of its own, which a driver must compile.
  constexpr std::size_t most_reports = 24;
  if (!kernel.has_teams() && guards.accesses.size() <= most_reports)
    guards.abrupt = access_guarding(kernel, wanted, word, 0, true).run();
  const id until = repeatable_until(kernel, outline(kernel));
  if (std::count(wanted.begin(), wanted.begin() + until, true) > 0)
    guards.hasty = access_guarding(kernel, wanted, word, until).run();
  guarded.guards = std::make_shared<const bounds_guards>(std::move(guards));
  return guarded;
}

}  // namespace yoke::ir

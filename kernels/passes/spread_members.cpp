// Every worker runs the team's own code, and gets the same values from it. A phase's loops step over the members by
// the number of workers. What the team's own code writes, the first worker writes for all.
//
// A barrier comes as late as it can: just before the next access or control that could see a difference.

#include <algorithm>
#include <bit>
#include <map>

#include "analysis/team_zeros.hpp"
#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// A loop over so few instructions in all would spend much of its time counting.
constexpr std::int64_t most_unrolled = 128;

std::int64_t passes_over(std::int64_t count, std::int64_t workers) { return (count - 1) / workers + 1; }

class spreading {
 public:
  spreading(const function& kernel, const point& workers)
      : kernel_(kernel),
        shape_(kernel),
        workers_(workers),
        all_workers_(workers[0] * workers[1] * workers[2]),
        written_(written_arrays(kernel)),
        out_(kernel),
        renamed_(kernel.size(), none),
        meets_(kernel.size()) {
    for (array_info& array : out_.result().arrays) {
      array.of_team = array.of_team && !array.per_member;
      if (array.per_member) array.private_count = turns(0) * turns(1) * turns(2);
    }
    for (id at = 0; at < kernel.size(); ++at) {
      const instruction& in = kernel[at];
      const id phase = shape_.phase_of(at);
      const bool is_member_set = in.code == op::set && phase != none && in.a < phase && kernel[phase].a != in.a;
      if (is_member_set && all_workers_ > 1 && !cells_.contains(in.a)) cells_[in.a] = new_cell(in.type);
      if (!in.is_member_loop() && (in.code != op::clear || !kernel.array_of(at).of_team) && !is_teams_write(in) &&
          !goes_through_cell(at))
        continue;
      for (id around = shape_.parent(at); around != none; around = shape_.parent(around)) meets_[around] = true;
    }
  }

  function run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      if (kernel_[at].is_member_loop()) {
        meet_if(unmet::reads);
        members_loop(at);
        unmet_ = unmet::writes;
        at = shape_.end(at);
      } else {
        for_team(at);
      }
    }
    return remove_dead_code(out_.finish());
  }

 private:
  /// What some worker may still be doing, or not yet have done, since the last barrier.
  enum class unmet : std::uint8_t { nothing, reads, writes };

  [[nodiscard]] std::int64_t turns(unsigned d) const { return passes_over(kernel_.members[d], workers_[d]); }
  id number(std::int64_t value) { return out_.constant(scalar::i64, static_cast<std::uint64_t>(value)); }

  /// All workers may report a fault of the team's, since that is a minimum.
  [[nodiscard]] bool is_teams_write(const instruction& in) const {
    return is_write(in.code) && !kernel_.arrays[in.immediate].holds_faults &&
           kernel_.arrays[in.immediate].assertion == nullptr;
  }

  /// Whether workers that each made the access might get different values, as where other teams update the element.
  [[nodiscard]] bool goes_through_cell(id at) const {
    const instruction& in = kernel_[at];
    if (all_workers_ == 1 || shape_.phase_of(at) != none) return false;
    if (in.code == op::load) return written_[in.immediate] && !kernel_.array_of(at).is_private();
    return is_atomic(in.code) && is_teams_write(in);
  }

  /// One shared element, for a value that goes from one worker to all.
  std::uint64_t new_cell(scalar type) {
    std::vector<array_info>& arrays = out_.result().arrays;
    const scalar stored = type == scalar::boolean ? scalar::u32 : type;
    arrays.push_back({.type = stored,
                      .stride = size_of(stored),
                      .alias = static_cast<std::uint32_t>(arrays.size()),
                      .private_count = 1,
                      .of_team = true});
    return arrays.size() - 1;
  }
  void store_cell(std::uint64_t cell, id value) {
    const scalar type = out_.result().arrays[cell].type;
    out_.add({op::store, type, number(0), out_.cast(type, value), none, cell});
  }
  id load_cell(std::uint64_t cell, scalar type) {
    meet_if(unmet::writes);
    unmet_ = unmet::reads;
    return out_.cast(type, out_.add({op::load, out_.result().arrays[cell].type, number(0), none, none, cell}));
  }

  void meet_if(unmet least) {
    if (unmet_ < least) return;
    if (all_workers_ > 1) out_.add({op::barrier});
    unmet_ = unmet::nothing;
    has_only_cleared_ = false;
  }

  id worker() {
    if (all_workers_ == 1) return number(0);
    return out_.add({.code = op::worker, .type = scalar::i64, .immediate = static_cast<std::uint64_t>(all_workers_)});
  }

  id worker_in(unsigned dimension) {
    if (workers_[dimension] == 1) return number(0);
    std::int64_t below = 1;
    for (unsigned d = dimension + 1; d < dimensions; ++d) below *= workers_[d];
    const id run = below == 1 ? worker() : out_.apply(op::divide, worker(), number(below));
    return below * workers_[dimension] == all_workers_ ? run
                                                       : out_.apply(op::remainder, run, number(workers_[dimension]));
  }

  /// Calls `body(k, turn)` for the code of each k below `count` that is this worker's, of `workers`. That code has
  /// about `size` instructions.
  template <class Body>
  void take_turns(std::int64_t count, std::int64_t workers, id own, std::int64_t size, const Body& body) {
    const auto one = [&](id turn) {
      const id k = out_.apply(op::add, out_.apply(op::multiply, turn, number(workers)), own);
      if (count % workers == 0) return body(k, turn);
      out_.if_holds(out_.apply(op::less, k, number(count)), [&] { body(k, turn); });
    };
    const std::int64_t passes = passes_over(count, workers);
    if (passes == 1 || passes * size <= most_unrolled) {
      for (std::int64_t turn = 0; turn < passes; ++turn) one(number(turn));
      return;
    }
    const id counter = out_.variable(number(0));
    out_.add({op::loop_begin});
    const id turn = out_.get(counter);
    out_.add({.code = op::loop_test, .a = out_.apply(op::less, turn, number(passes))});
    // The mask changes nothing, but shows that the number is small.
    const std::uint64_t mask = std::bit_ceil(static_cast<std::uint64_t>(passes)) - 1;
    one(all_workers_ == 1 ? turn : out_.apply(op::bit_and, turn, out_.constant(scalar::i64, mask)));
    out_.add({op::loop_next});
    out_.set(counter, out_.apply(op::add, out_.get(counter), number(1)));
    out_.add({op::loop_end});
  }

  template <class Body>
  void by_first_worker(const Body& body) {
    meet_if(unmet::reads);
    if (all_workers_ == 1) return body();
    out_.if_holds(out_.apply(op::equal, worker(), number(0)), body);
    unmet_ = unmet::writes;
  }

  void members_loop(id loop) {
    const unsigned d = kernel_[loop].member_dimension();
    const id outer_turn = turn_;
    // A private array is declared once.
    const bool declares =
        std::ranges::count(&kernel_[loop], &kernel_[shape_.end(loop)], op::clear, &instruction::code) > 0;
    const std::int64_t size = d == column_dimension && !declares ? shape_.end(loop) - loop : most_unrolled;
    take_turns(kernel_.members[d], workers_[d], worker_in(d), size, [&](id member, id turn) {
      turn_ =
          outer_turn == none ? turn : out_.apply(op::add, out_.apply(op::multiply, outer_turn, number(turns(d))), turn);
      for (id at = loop + 1; at < shape_.middle(loop); ++at) {
        if (kernel_[at].is_member_loop()) {
          members_loop(at);
          at = shape_.end(at);
        } else if (kernel_[at].code == op::get && kernel_[at].a == kernel_[loop].a) {
          renamed_[at] = member;
        } else if (at != shape_.test(loop)) {
          for_member(at);
        }
      }
    });
    turn_ = outer_turn;
  }

  /// An atomic on memory that no other worker has needs no atomic instruction.
  id copy(id at) {
    const instruction& in = kernel_[at];
    if (!is_atomic(in.code) || !kernel_.array_of(at).is_private() || all_workers_ > 1) return out_.copy(in, renamed_);
    const id before = out_.add({op::load, in.type, renamed_[in.a], none, none, in.immediate});
    id after = renamed_[in.b];
    if (in.code == op::atomic_compare_exchange) {
      const auto bits = [&](id value) { return out_.add({op::bit_cast, unsigned_of(in.type), value}); };
      const instruction& pair = kernel_[in.b];
      after = out_.select(out_.apply(op::equal, bits(before), bits(renamed_[pair.b])), renamed_[pair.a], before);
    } else if (in.code != op::atomic_exchange) {
      after = out_.apply(effect_of(in.code), before, after);
    }
    out_.add({op::store, in.type, renamed_[in.a], after, none, in.immediate});
    return before;
  }

  void for_member(id at) {
    instruction in = kernel_[at];
    if (in.code == op::set && cells_.contains(in.a)) return store_cell(cells_[in.a], renamed_[in.b]);
    if (!is_access(in.code) || !kernel_.array_of(at).per_member) {
      renamed_[at] = copy(at);
      return;
    }
    in.a = turn_;
    in.b = in.b == none ? none : renamed_[in.b];
    in.c = none;
    renamed_[at] = out_.add(in);
  }

  void clear_for_team(const instruction& in) {
    if (!has_only_cleared_) meet_if(unmet::reads);
    take_turns(kernel_.arrays[in.immediate].private_count, all_workers_, worker(), 16, [&](id element, id /*turn*/) {
      out_.add({op::store, in.type, element, out_.constant(in.type, 0), none, in.immediate});
    });
    unmet_ = unmet::writes;
    has_only_cleared_ = true;
  }

  void control_for_team(id at) {
    const instruction& in = kernel_[at];
    const bool opens = in.code == op::if_begin || in.code == op::loop_begin;
    const id construct = opens ? at : is_jump(in.code) ? shape_.loop_of(at) : shape_.parent(at);
    const unmet before = unmet_;
    if (in.code != op::finish) meet_if(meets_[construct] ? unmet::reads : unmet::writes);
    // The path that does not jump has not met.
    if (is_jump(in.code)) unmet_ = before;
    out_.copy(in, renamed_);
  }

  void for_team(id at) {
    const instruction& in = kernel_[at];
    if (is_control(in.code)) {
      control_for_team(at);
    } else if (in.code == op::clear && out_.result().arrays[in.immediate].of_team) {
      if (may_see_zeros(kernel_, shape_, in.immediate)) clear_for_team(in);
    } else if (cells_.contains(at)) {
      by_first_worker([&] { store_cell(cells_[at], renamed_[in.a]); });
    } else if (in.code == op::get && cells_.contains(in.a)) {
      renamed_[at] = load_cell(cells_[in.a], in.type);
    } else if (goes_through_cell(at)) {
      const std::uint64_t cell = new_cell(in.type);
      by_first_worker([&] { store_cell(cell, copy(at)); });
      renamed_[at] = load_cell(cell, in.type);
    } else if (is_teams_write(in)) {
      by_first_worker([&] { renamed_[at] = copy(at); });
    } else {
      if (in.code == op::load && (written_[in.immediate] || kernel_.array_of(at).of_team)) {
        meet_if(unmet::writes);
        unmet_ = unmet::reads;
      }
      renamed_[at] = out_.copy(in, renamed_);
    }
  }

  const function& kernel_;
  const outline shape_;
  const point workers_;
  const std::int64_t all_workers_;
  const std::vector<bool> written_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<bool> meets_;            ///< For a construct: whether it holds a barrier.
  std::map<id, std::uint64_t> cells_;  ///< For each of the team's variables that members assign.
  unmet unmet_ = unmet::nothing;
  bool has_only_cleared_ = false;
  id turn_ = none;  ///< Which of its members a worker is at.
};

}  // namespace

point workers_for(const function& kernel, std::int64_t most) {
  point workers{1, 1, 1};
  for (unsigned d = dimensions; d-- > 0; most /= workers[d]) {
    // Where not all fit, a power of two keeps warps whole.
    const auto fitting = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(most)));
    workers[d] = kernel.members[d] <= most ? kernel.members[d] : fitting;
  }
  return workers;
}

function spread_members(const function& kernel, const point& workers) { return spreading(kernel, workers).run(); }

}  // namespace yoke::ir

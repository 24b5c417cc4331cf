// Walks a kernel once, with symbols for the indices and for each loop's count of passes.

#include "analysis/accesses.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/access_pieces.hpp"

namespace yoke::ir {
namespace {

struct store_on_path {
  id at;
  affine index;
};

struct path_state {
  path_facts facts;
  std::map<id, affine> variables{};
  /// Stores at an affine function of the indices that every item on this path has made.
  std::vector<store_on_path> stores{};
};

class walker {
 public:
  walker(const function& kernel, const outline& shape, const bindings& bound, const box& items, bool in_detail)
      : kernel_(kernel),
        shape_(shape),
        bound_(bound),
        in_detail_(in_detail),
        values_(kernel, bound, items),
        now_{path_facts(values_.symbols())} {}

  detailed_accesses run() {
    walk(0, kernel_.size());
    end_item();
    const path_facts everywhere(values_.symbols());
    for (const store_on_path& store : stores_of_all_.value_or(std::vector<store_on_path>{})) {
      found_.pieces.push_back(access_at(store.at, store.index, everywhere));
      found_.pieces.back().is_inside = true;  // The store's own path decides that.
    }
    return std::move(found_);
  }

 private:
  void walk(id from, id to) {
    for (id at = from; at < to && now_.facts.reachable; ++at) {
      const instruction& in = kernel_[at];
      if (is_access(in.code)) touch(at);
      if (in.code == op::get && is_integer(in.type)) {
        values_.set(at, now_.variables[in.a]);
      } else if (has_result(in.code)) {
        values_.define(at, now_.facts);
      } else if (in.code == op::variable && is_integer(in.type)) {
        now_.variables[at] = values_.congruent(in.a);
      } else if (in.code == op::set && is_integer(in.type)) {
        now_.variables[in.a] = values_.congruent(in.b);
      } else if (in.code == op::if_begin || in.code == op::loop_begin) {
        in.code == op::if_begin ? branch(at) : loop(at);
        at = shape_.end(at);
      } else if (is_jump(in.code)) {
        if (in.code == op::finish) end_item();
        now_.facts.reachable = false;
      }
    }
  }

  void touch(id at) {
    const instruction& in = kernel_[at];
    if (!recording_ || (in_detail_ && kernel_.array_of(at).is_private())) return;
    if (in.code == op::load && in.b != none) {
      path_facts guarded = now_.facts;
      values_.assume(in.b, true, guarded);
      if (guarded.reachable) record_on_path(at, guarded);
      return;
    }
    const affine index = record_on_path(at, now_.facts);
    constexpr std::size_t most_stores = 64;
    const bool of_indices = index.terms.empty() || index.terms.back().of < dimensions;
    if (in.code == op::store && of_indices && now_.stores.size() < most_stores) now_.stores.push_back({at, index});
  }

  affine record_on_path(id at, const path_facts& facts) {
    affine index = values_.address(kernel_[at].a, facts);
    if (in_detail_) {
      pieces_.record(at, index, facts, found_);
      return index;
    }
    found_.pieces.push_back(access_at(at, index, facts));
    bool& is_inside = found_.pieces.back().is_inside;
    is_inside = found_.pieces.back().bounds.within({0, count_of(kernel_, bound_, kernel_[at].immediate) - 1});
    if (const instruction& in_row = kernel_[kernel_[at].a]; in_row.code == op::column && is_inside) {
      const affine column = values_.exact(in_row.b, facts);
      is_inside = facts.bounds(column).low >= 0 && facts.bounds(values_.exact(in_row.c, facts).minus(column)).low > 0;
    }
    return index;
  }

  void keep_common(std::vector<store_on_path>& stores, const std::vector<store_on_path>& others) const {
    std::erase_if(stores, [&](const store_on_path& store) {
      return std::none_of(others.begin(), others.end(), [&](const store_on_path& other) {
        return kernel_[other.at].immediate == kernel_[store.at].immediate && other.index == store.index;
      });
    });
  }

  void end_item() {
    if (!now_.facts.reachable || !recording_) return;
    if (!stores_of_all_) stores_of_all_ = now_.stores;
    keep_common(*stores_of_all_, now_.stores);
  }

  void branch(id at) {
    const path_state before = now_;
    values_.assume(kernel_[at].a, true, now_.facts);
    walk(at + 1, shape_.middle(at));
    path_state taken = std::exchange(now_, before);
    values_.assume(kernel_[at].a, false, now_.facts);
    walk(shape_.middle(at) + 1, shape_.end(at));
    if (!now_.facts.reachable) std::swap(now_, taken);
    if (!taken.facts.reachable) return;

    for (auto& [variable, form] : now_.variables) {
      if (variable > at || form == taken.variables[variable]) continue;
      const scalar type = kernel_[variable].type;
      const value_range in_taken = taken.facts.bounds(taken.variables[variable]);
      const value_range in_other = now_.facts.bounds(form);
      const value_range both = in_taken.hull(in_other);
      form = values_.selected({kernel_[at].a, {taken.variables[variable], form}, type},
                              both.within(value_range::of(type)) ? both : value_range::of(type),
                              in_taken.is_apart_from(in_other));
    }
    keep_common(now_.stores, taken.stores);
    now_.facts = before.facts;
    if (shape_.breaks(at) || shape_.continues(at) || shape_.finishes(at)) now_.facts.certain = false;
  }

  void forget_variables_set_in(id loop) {
    for (id at = loop; at < shape_.end(loop); ++at) {
      const instruction& in = kernel_[at];
      if (in.code == op::set && in.a < loop && is_integer(in.type))
        now_.variables[in.a] = values_.unknown(value_range::of(in.type));
    }
  }

  /// Gives the variables their values at the top of pass number `passes`, counted from 0.
  void enter(id loop, symbol passes) {
    const std::map<id, affine> before = now_.variables;
    forget_variables_set_in(loop);
    const std::vector<induction> counters = inductions_of(kernel_, shape_, loop);
    for (const induction& counter : counters) {
      if (!define_invariant(counter.amount, loop, 0)) continue;
      const affine& step = values_.congruent(counter.amount);
      if (!step.terms.empty()) continue;
      affine form =
          before.at(counter.variable).plus(affine::of(passes), counter.subtracts ? -step.constant : step.constant);
      if (form.manageable()) now_.variables[counter.variable] = std::move(form);
    }
  }

  bool define_invariant(id at, id loop, unsigned depth) {
    constexpr unsigned deepest = 5;
    if (at == none || at < loop) return true;
    if (depth > deepest) return false;
    for (const id operand : kernel_[at].operands()) {
      if (!define_invariant(operand, loop, depth + 1)) return false;
    }
    values_.define(at, now_.facts);
    return true;
  }

  /// The last pass in which `counter` can still be short of `limit`, if it gets there before it wraps.
  std::optional<wide> last_pass(id counter, id limit, wide margin, bool rises, symbol passes) {
    const instruction& in = kernel_[counter];
    if (in.code == op::cast && is_integer(kernel_[in.a].type) && size_of(kernel_[in.a].type) < size_of(in.type))
      counter = in.a;
    const affine& form = values_.congruent(counter);
    const wide step = form.coefficient(passes);
    if ((rises ? step <= 0 : step >= 0) || form.terms.back().of != passes) return std::nullopt;

    const scalar type = kernel_[counter].type;
    const auto start_form = symbolic_values::fitted(form.plus(affine::of(passes), -step), type, now_.facts);
    if (!start_form) return std::nullopt;
    const value_range start = now_.facts.bounds(*start_form);
    const value_range end = now_.facts.bounds(values_.exact(limit, now_.facts));
    const value_range visited = start.hull(rises ? value_range{start.low, end.high - margin + step}
                                                 : value_range{end.low + margin + step, start.high});
    if (!visited.within(value_range::of(type).meet(value_range::of(in.type)))) return std::nullopt;
    return std::max<wide>(-1,
                          divide_down((rises ? end.high - start.low : start.high - end.low) - margin, magnitude(step)));
  }

  /// Walks the loop's test with the passes unbounded, to learn their bound from it.
  void bound_passes(id loop, symbol passes) {
    const path_state before = now_;
    const bool recording = std::exchange(recording_, false);
    walk(loop + 1, shape_.test(loop));
    recording_ = recording;
    std::vector<symbolic_values::inequality> implied;
    if (now_.facts.reachable) values_.implications(kernel_[shape_.test(loop)].a, true, now_.facts, implied);
    for (const auto& [larger, smaller, margin] : implied) {
      for (const auto last :
           {last_pass(smaller, larger, margin, true, passes), last_pass(larger, smaller, margin, false, passes)}) {
        wide& high = values_.symbols()[passes].range.high;
        if (last) high = std::min(high, *last + 1);
      }
    }
    now_ = before;
  }

  /// The test is walked twice, which must not multiply through nested tests.
  [[nodiscard]] bool has_loop_in_test(id loop) const {
    return std::any_of(kernel_.code.begin() + loop + 1, kernel_.code.begin() + shape_.test(loop),
                       [](const instruction& in) { return in.code == op::loop_begin; });
  }

  void loop(id at) {
    const path_state before = now_;
    const wide endless = wide{1} << 64;
    const symbol passes = values_.add_symbol({.range = {0, endless}, .traits = {.is_regular = true}});
    enter(at, passes);
    if (!has_loop_in_test(at)) bound_passes(at, passes);
    const bool counted = values_.symbols()[passes].range.high < endless && !shape_.breaks(at) && !shape_.finishes(at);
    values_.symbols()[passes].free = counted;

    now_.facts.certain = false;
    walk(at + 1, shape_.test(at));
    if (now_.facts.reachable) {
      now_.facts.certain = before.facts.certain && counted;
      values_.assume(kernel_[shape_.test(at)].a, true, now_.facts);
      if (now_.facts.range_of(passes).low > 0) now_.facts.reachable = false;
      walk(shape_.test(at) + 1, shape_.middle(at));
    }
    // The part after loop_next only steps a counter, so it touches no memory.
    now_ = before;
    forget_variables_set_in(at);
    if (shape_.finishes(at)) now_.facts.certain = false;
  }

  const function& kernel_;
  const outline& shape_;
  const bindings& bound_;
  const bool in_detail_;
  symbolic_values values_;
  piece_recorder pieces_{kernel_, values_};
  path_state now_;
  bool recording_ = true;
  std::optional<std::vector<store_on_path>> stores_of_all_;
  detailed_accesses found_;
};

}  // namespace

std::vector<access> find_accesses(const function& kernel, const outline& shape, const bindings& bound,
                                  const box& items) {
  return walker(kernel, shape, bound, items, false).run().pieces;
}

detailed_accesses find_detailed_accesses(const function& kernel, const outline& shape, const bindings& bound,
                                         const box& items) {
  return walker(kernel, shape, bound, items, true).run();
}

}  // namespace yoke::ir

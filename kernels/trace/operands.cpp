// The operands of &&, || and select that only some items choose. They are traced before the operator is, so an operand
// with branches or loops is traced again under its condition, and its first nodes are blanked.
//
// An operand that assigns to an outer variable, as a random draw does, is refused only where that shows: if the
// variable is used again.

#include <algorithm>
#include <map>
#include <set>
#include <yoke/detail/compound.hpp>
#include <yoke/detail/operands.hpp>

#include "trace/recorder.hpp"

namespace yoke::detail {
namespace {

using ir::id;
using ir::node;

std::string refusal(const ir::recorder& r, op code, const char* effect, site where) {
  const char* symbol = code == op::logical_and ? "&&" : "||";
  const std::string remedy =
      code == op::select
          ? "Pass both sides as lambdas: yoke::select(c, [&] { return a; }, [&] { return b; })"
          : fmt::format("Write the right side as a lambda: yoke::boolean(a) {} [&] {{ return b; }}", symbol);
  return fmt::format(
      "{} {} in an operand of {}, where that would happen even if the operand is not chosen.\n{}. If "
      "every item is to do it, do it on an earlier line.",
      r.source.prefix(where), effect, code == op::select ? "select" : symbol, remedy);
}

/// The nodes that the operands after the condition recorded.
class operand_nodes {
 public:
  /// Refuses them if they do what is seen outside the item's variables. They run from `first` to the trace's end,
  /// except for those of a condition that was evaluated among them.
  operand_nodes(ir::recorder& r, op code, id first, site where, support::interval of_condition = {})
      : r_(r),
        code_(code),
        where_(where),
        first_(first),
        of_condition_(of_condition),
        nodes_(r.out.nodes.begin() + first, r.out.nodes.end()) {
    for (std::int64_t at = of_condition.first; at < of_condition.last; ++at)
      nodes_[static_cast<std::size_t>(at - first)] = {};
    std::set<id> own_arrays;
    int loops = 0;
    for (const node& n : nodes_) {
      loops += static_cast<int>(n.code == op::loop_begin) - static_cast<int>(n.code == op::loop_end);
      if (n.code == op::clear) own_arrays.insert(n.a);
      if (n.code == op::each_begin) refuse("runs a phase of its team");
      if (ir::is_atomic(n.code)) refuse("calls an atomic");
      if (n.code == op::finish || (ir::is_jump(n.code) && loops == 0)) refuse("calls break_, continue_ or return_");
      if (n.code != op::set) continue;
      const node& target = r.out.nodes[n.a];
      if (target.code == op::element && !own_arrays.contains(target.a)) refuse("stores to an array");
      if (n.a < first) assigned_.insert(n.a);
    }
  }

  /// Whether it matters that only the items that choose them run them.
  [[nodiscard]] bool must_be_lazy() const {
    // What is stored in an array of their own would count as used, so its loads would not be guarded.
    const auto has_effect = [](const node& n) { return ir::is_control(n.code) || n.code == op::clear; };
    return !assigned_.empty() || std::ranges::any_of(nodes_, has_effect);
  }
  [[nodiscard]] bool have_loads() const { return std::ranges::count(nodes_, op::element, &node::code) > 0; }
  /// Whether they read a variable that a condition, which C++ would have evaluated first, has assigned since.
  [[nodiscard]] bool read_what_follows() {
    std::set<id> assigned;
    for (auto position = static_cast<id>(of_condition_.first); position < of_condition_.last; ++position) {
      if (at(position).code == op::set) assigned.insert(at(position).a);
    }
    return std::ranges::any_of(nodes_, [&](node& n) {
      return std::ranges::any_of(inputs_of(n), [&](const id* input) { return assigned.contains(*input); });
    });
  }

  /// Records `condition ? a : b` as a branch.
  operand choose_lazily(scalar type, operand condition, operand a, operand b) {
    operand result = record_variable(type, {});
    choose_lazily({&result, 1}, condition, {&a, 1}, {&b, 1});
    return result;
  }

  /// The same for several values at once, which go to the variables `results`.
  void choose_lazily(std::span<operand> results, operand condition, std::span<const operand> a,
                     std::span<const operand> b) {
    const std::set<id> of_a = needed_for(a);
    const std::set<id> of_b = needed_for(b);
    for (const id variable : assigned_) {
      if ((of_a.contains(variable) && of_b.contains(variable)) || outlives_a_pass(variable)) refuse(assignment);
    }
    for (id position = first_; position < first_ + nodes_.size(); ++position) {
      if (has(position)) r_.out.nodes[position] = {};
    }
    record_condition(op::if_begin, condition);
    compute_again(results, a, of_a);
    r_.append({.code = op::else_begin});
    compute_again(results, b, of_b);
    branch_chain chain{.depth = 1};
    close_chain(chain);
    for (const id variable : assigned_) r_.refused_variables.emplace(variable, refusal(r_, code_, assignment, where_));
  }

 private:
  static constexpr const char* assignment = "assigns to a variable or draws a random number";

  [[noreturn]] void refuse(const char* effect) const { throw usage_error(refusal(r_, code_, effect, where_)); }

  [[nodiscard]] bool has(id at) const {
    return at >= first_ && at - first_ < nodes_.size() && (at < of_condition_.first || at >= of_condition_.last);
  }
  [[nodiscard]] const node& at(id position) const {
    return has(position) ? nodes_[position - first_] : r_.out.nodes[position];
  }

  /// Whether the operands are in a loop that the variable is outside of.
  [[nodiscard]] bool outlives_a_pass(id variable) const {
    const auto count = [&](op code) {
      return std::ranges::count(r_.out.nodes.begin() + variable, r_.out.nodes.begin() + first_, code, &node::code);
    };
    return count(op::loop_begin) > count(op::loop_end);
  }

  /// The nodes that the values depend on here, and those outside that they use. A branch or a loop counts as a whole.
  [[nodiscard]] std::set<id> needed_for(std::span<const operand> values) {
    std::set<id> needed;
    std::set<id> arrays;
    const auto need = [&](id position) {
      needed.insert(position);
      if (at(position).code == op::element) arrays.insert(at(position).a);
    };
    const auto matters = [&](id position) {
      const node& n = at(position);
      if (n.code != op::set) return needed.contains(position) || (n.code == op::clear && arrays.contains(n.a));
      return at(n.a).code == op::element ? arrays.contains(at(n.a).a) : needed.contains(n.a);
    };
    for (const operand& value : values) {
      if (value.trace != 0) need(r_.use(value));
    }
    for (id end = first_ + static_cast<id>(nodes_.size()), begin = end; end > first_; end = begin) {
      bool is_wanted = false;
      for (int depth = 0; depth > 0 || begin == end;) {
        const op code = at(--begin).code;
        depth += static_cast<int>(code == op::if_end || code == op::loop_end) -
                 static_cast<int>(code == op::if_begin || code == op::loop_begin);
        is_wanted = is_wanted || matters(begin);
      }
      for (id position = begin; position < end && is_wanted; ++position) {
        needed.insert(position);
        for (const id* input : inputs_of(nodes_[position - first_])) need(*input);
      }
    }
    return needed;
  }

  void compute_again(std::span<operand> results, std::span<const operand> values, const std::set<id>& needed) {
    std::map<id, id> renamed;
    const auto now = [&](id position) { return has(position) ? renamed.at(position) : position; };
    for (const id position : needed) {
      if (!has(position)) continue;
      node copy = at(position);
      for (id* input : inputs_of(copy)) *input = now(*input);
      // What an inner choice has blanked stays behind.
      renamed[position] = copy.code == op::nothing ? position : static_cast<id>(r_.append(copy).payload);
    }
    for (std::size_t k = 0; k < values.size(); ++k) {
      operand value = values[k];
      if (value.trace != 0) value.payload = now(static_cast<id>(value.payload));
      record_assignment(results[k], value);
    }
  }

  ir::recorder& r_;
  op code_;
  site where_;
  id first_;
  support::interval of_condition_;
  std::vector<node> nodes_;
  std::set<id> assigned_;  ///< The outer variables.
};

/// The nodes of select's sides, if they must become a branch. Reading the last side may have recorded more after all
/// the operands, as widening a half does.
std::optional<operand_nodes> sides_of_choice(const noted_operand& condition, id length_after_a, const choice_end& end) {
  ir::recorder& r = ir::current_recorder(end.where);
  const bool is_condition_first = condition.length <= end.length;
  const id first = is_condition_first ? condition.length : end.length;
  const id last = is_condition_first ? end.length : length_after_a;
  if (r.effects_until <= first || first >= last) return std::nullopt;
  operand_nodes sides(r, op::select, first, end.where, {last, is_condition_first ? last : condition.length});
  // A load cannot be guarded by a condition whose own effects come after it.
  if (sides.must_be_lazy() || (r.effects_until > last && (sides.have_loads() || sides.read_what_follows())))
    return sides;
  return std::nullopt;
}

/// Whether `value` is computed from the node at `source`.
bool follows_from(ir::recorder& r, id value, id source) {
  std::set<id> dependents{source};
  for (id at = source + 1; at <= value; ++at) {
    if (std::ranges::any_of(inputs_of(r.out.nodes[at]), [&](const id* input) { return dependents.contains(*input); }))
      dependents.insert(at);
  }
  return dependents.contains(value);
}

}  // namespace

operand open_effect::open(operand result) {
  ir::recorder& r = ir::current_recorder();
  r.open_effects.push_back(r.use(result));
  return result_ = result;
}

open_effect::~open_effect() {
  ir::recorder* r = ir::active_recorder();
  if (r != nullptr && r->serial == result_.trace) std::erase(r->open_effects, result_.payload);
}

operand record_logic(op code, const left_side& a, operand b) {
  ir::recorder& r = ir::current_recorder(a.where);
  if (r.effects_until > a.length) {
    operand_nodes right(r, code, a.length, a.where);
    if (right.must_be_lazy()) {
      return code == op::logical_and ? right.choose_lazily(scalar::boolean, a.value, b, {0})
                                     : right.choose_lazily(scalar::boolean, a.value, {1}, b);
    }
  }
  return record(code, scalar::boolean, a.value, b);
}

operand record_mixed_logic(op code, operand a, operand b) {
  ir::recorder& r = ir::current_recorder();
  if (a.trace == 0 && b.trace == r.serial && (a.payload != 0) == (code == op::logical_or)) {
    for (const id atomic : r.open_effects) {
      const node& n = r.out.nodes[atomic];
      const site where = ir::is_atomic(n.code) ? r.out.sites[r.out.nodes[n.a].c] : site{};
      if (follows_from(r, static_cast<id>(b.payload), atomic))
        throw usage_error(refusal(r, code, "calls an atomic", where));
    }
  }
  return record(code, scalar::boolean, a, b);
}

operand record_select(scalar type, const noted_operand& condition, const noted_operand& a, operand b,
                      const choice_end& end) {
  if (auto sides = sides_of_choice(condition, a.length, end))
    return sides->choose_lazily(type, condition.value, a.value, b);
  return record(op::select, type, condition.value, a.value, b);
}

void record_selects(const noted_operand& condition, std::span<operand> a, std::uint32_t length_after_a,
                    std::span<const operand> b, const choice_end& end) {
  if (auto sides = sides_of_choice(condition, length_after_a, end)) {
    const std::vector<operand> first(a.begin(), a.end());
    for (operand& leaf : a) leaf = record_variable(leaf.type, {});
    return sides->choose_lazily(a, condition.value, first, b);
  }
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = record(op::select, a[k].type, condition.value, a[k], b[k]);
}

}  // namespace yoke::detail

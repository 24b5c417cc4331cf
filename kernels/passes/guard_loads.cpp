// C++ evaluates both sides of an overloaded && and all of select's arguments, in any order. This pass restores the
// laziness that the reader expects: it finds the condition under which each load's value is used, computes that
// condition ahead of the load, and makes it the load's guard.
//
// Where the condition cannot be known in time, the load is only kept inside its array. If it was outside, a flag
// follows its value, and where that value turns out to be used, the load is made after all, to be caught as any other.

#include <algorithm>
#include <map>
#include <utility>

#include "ir/builder.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

struct literal {
  id condition;
  bool holds;

  auto operator<=>(const literal&) const = default;
};

/// Sorted literals that all hold.
using term = std::vector<literal>;

/// A value is used when any of the terms holds.
struct demand {
  std::vector<term> terms;
  /// The terms were cut short, so they may hold when the value is not used.
  bool weakened = false;

  [[nodiscard]] bool always() const { return terms.size() == 1 && terms[0].empty() && !weakened; }

  void add(const term& extra) {
    const auto implies = [](const term& a, const term& b) {
      return std::includes(a.begin(), a.end(), b.begin(), b.end());
    };
    if (std::any_of(terms.begin(), terms.end(), [&](const term& t) { return implies(extra, t); })) return;
    std::erase_if(terms, [&](const term& t) { return implies(t, extra); });
    terms.push_back(extra);
  }

  void add(const demand& user, std::optional<literal> side) {
    constexpr std::size_t most_terms = 16;
    constexpr std::size_t most_literals = 32;
    if (always()) return;
    if (user.always() && !side) {
      *this = user;
      return;
    }
    weakened |= user.weakened;
    for (term extra : user.terms) {
      if (side && extra.size() == most_literals) {
        weakened = true;
      } else if (side && !std::binary_search(extra.begin(), extra.end(), *side)) {
        extra.insert(std::upper_bound(extra.begin(), extra.end(), *side), *side);
      }
      add(extra);
    }
    if (terms.size() > most_terms) *this = {{term{}}, true};
  }
};

std::vector<demand> find_demands(const function& kernel) {
  std::vector<demand> demands(kernel.size());
  for (id at = kernel.size(); at-- > 0;) {
    const instruction& in = kernel[at];
    if (!is_pure(in.code) && in.code != op::load) demands[at] = {{term{}}};
    const bool lazy = in.code == op::select || in.code == op::logical_and || in.code == op::logical_or;
    const auto side = [&](bool holds) { return lazy ? std::optional(literal{in.a, holds}) : std::nullopt; };
    if (in.a != none) demands[in.a].add(demands[at], std::nullopt);
    if (in.b != none) demands[in.b].add(demands[at], side(in.code != op::logical_or));
    if (in.c != none) demands[in.c].add(demands[at], side(false));
  }
  return demands;
}

class guarding {
 public:
  explicit guarding(const function& kernel)
      : kernel_(kernel),
        demands_(find_demands(kernel)),
        out_(kernel),
        renamed_(kernel.size(), none),
        waiting_(kernel.size()),
        doubts_(kernel.size()) {}

  function run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      if (at >= quiet_until_) {
        quiet_until_ = at;
        while (quiet_until_ < kernel_.size() && kernel_[quiet_until_].code <= op::variable) ++quiet_until_;
      }
      // A loop's step has been through its test already.
      is_stepping_ = kernel_[at].code == op::loop_next || (is_stepping_ && kernel_[at].code != op::loop_end);
      if (renamed_[at] == none) emit(at, 0);
    }
    return out_.finish();
  }

 private:
  /// For each load that a value may come from though it was outside its array: a flag that says whether it does.
  using doubts = std::map<id, id>;

  /// Emits a later instruction now, with all that it needs, if that keeps its value.
  bool hoist(id at, unsigned depth) {
    constexpr unsigned deepest = 1000;
    if (at == none || renamed_[at] != none) return true;
    const instruction& in = kernel_[at];
    if (waiting_[at] || depth > deepest || !has_result(in.code) || (!is_pure(in.code) && at >= quiet_until_))
      return false;
    if (!hoist(in.a, depth + 1) || !hoist(in.b, depth + 1) || !hoist(in.c, depth + 1)) return false;
    if (renamed_[at] == none) emit(at, depth + 1);
    return true;
  }

  void emit(id at, unsigned depth) {
    const instruction& in = kernel_[at];
    doubts_[at] = inherited_doubts(in);
    if (!is_pure(in.code) && in.code != op::load) {
      for (const auto& [load, is_used] : std::exchange(doubts_[at], {})) load_after_all(load, is_used);
    }
    // Yoke's own scratch is never read out of bounds, and Rusticl 22.3 gives 0 for a load of local memory under a
    // guard.
    if (in.code == op::load && !demands_[at].always() && !kernel_.array_of(at).is_scratch) {
      waiting_[at] = true;
      renamed_[at] = out_.add(renamed_load(at, guard(at, depth)));
    } else {
      renamed_[at] = out_.copy(in, renamed_);
    }
  }

  [[nodiscard]] instruction renamed_load(id at, id guard) const {
    const instruction& in = kernel_[at];
    return {in.code, in.type, renamed_[in.a], guard, in.c == none ? none : renamed_[in.c], in.immediate, in.where};
  }

  doubts inherited_doubts(const instruction& in) {
    const bool is_lazy = in.code == op::select || in.code == op::logical_and || in.code == op::logical_or;
    doubts all;
    for (std::size_t k = 0; k < 3; ++k) {
      if (in.operands()[k] == none) continue;
      for (auto [load, flag] : doubts_[in.operands()[k]]) {
        if (is_lazy && k > 0) {
          const bool if_true = k == 1 && in.code != op::logical_or;
          flag =
              out_.apply(op::logical_and, flag, if_true ? renamed_[in.a] : out_.apply(op::logical_not, renamed_[in.a]));
        }
        const auto [entry, is_new] = all.emplace(load, flag);
        if (!is_new) entry->second = out_.apply(op::logical_or, entry->second, flag);
      }
    }
    return all;
  }

  /// The empty branch keeps the load from being dropped.
  void load_after_all(id load, id is_used) {
    if (is_stepping_) return;
    // The flag implies its first form, but only from that can the analysis tell that it never holds.
    is_used = out_.apply(op::logical_and, doubts_[load].at(load), is_used);
    out_.add({op::if_begin, scalar::boolean, out_.cast(scalar::boolean, out_.add(renamed_load(load, is_used)))});
    out_.add({op::else_begin});
    out_.add({op::if_end});
  }

  id guard(id load, unsigned depth) {
    const demand& used = demands_[load];
    bool weakened = used.weakened;
    demand known;  // With the conditions that can be had in time.
    for (term conjunction : used.terms) {
      if (std::erase_if(conjunction, [&](const literal& part) { return !hoist(part.condition, depth); }) > 0)
        weakened = true;
      known.add(conjunction);
    }
    id any = out_.constant(scalar::boolean, 0);
    for (const term& conjunction : known.terms) {
      id all = out_.constant(scalar::boolean, 1);
      for (const literal& part : conjunction) {
        const id condition = renamed_[part.condition];
        all = out_.apply(op::logical_and, all, part.holds ? condition : out_.apply(op::logical_not, condition));
      }
      any = out_.apply(op::logical_or, any, all);
    }
    if (!weakened) return any;
    const id inside = in_bounds(kernel_[load]);
    doubts_[load][load] = out_.apply(op::logical_and, any, out_.apply(op::logical_not, inside));
    return out_.apply(op::logical_and, any, inside);
  }

  id in_bounds(const instruction& load) {
    const auto is_below = [&](id index, id limit) {
      const id from_start = out_.apply(op::less_equal, out_.constant(scalar::i64, 0), index);
      return out_.apply(op::logical_and, from_start, out_.apply(op::less, index, limit));
    };
    const id inside = is_below(renamed_[load.a], out_.count_of(load.immediate));
    const instruction& index = kernel_[load.a];
    if (index.code != op::column) return inside;
    return out_.apply(op::logical_and, inside, is_below(renamed_[index.b], renamed_[index.c]));
  }

  const function& kernel_;
  std::vector<demand> demands_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<bool> waiting_;
  std::vector<doubts> doubts_;
  bool is_stepping_ = false;
  id quiet_until_ = 0;  ///< The next instruction that changes state or control.
};

}  // namespace

function guard_loads(const function& kernel) { return guarding(kernel).run(); }

}  // namespace yoke::ir

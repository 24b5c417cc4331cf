// C++ evaluates both sides of an overloaded && and all of select's arguments, in any order. This pass restores the
// laziness that the reader expects: it finds the condition under which each load's value is used, computes that
// condition ahead of the load, and makes it the load's guard.

#include <algorithm>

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
        waiting_(kernel.size()) {}

  function run() {
    for (id at = 0; at < kernel_.size(); ++at) {
      if (at >= quiet_until_) {
        quiet_until_ = at;
        while (quiet_until_ < kernel_.size() && kernel_[quiet_until_].code <= op::variable) ++quiet_until_;
      }
      if (renamed_[at] == none) emit(at, 0);
    }
    return out_.finish();
  }

 private:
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
    instruction in = kernel_[at];
    // A team's array is never read out of bounds, and Rusticl 22.3 gives 0 for such a load under a guard.
    if (in.code != op::load || demands_[at].always() || kernel_.array_of(at).of_team) {
      renamed_[at] = out_.copy(in, renamed_);
      return;
    }
    waiting_[at] = true;
    in.a = renamed_[in.a];
    in.b = guard(demands_[at], in, depth);
    renamed_[at] = out_.add(in);
  }

  id guard(const demand& used, const instruction& load, unsigned depth) {
    bool weakened = used.weakened;
    id any = out_.constant(scalar::boolean, 0);
    for (const term& conjunction : used.terms) {
      id all = out_.constant(scalar::boolean, 1);
      for (const literal& part : conjunction) {
        if (hoist(part.condition, depth)) {
          const id condition = renamed_[part.condition];
          all = out_.apply(op::logical_and, all, part.holds ? condition : out_.apply(op::logical_not, condition));
        } else {
          weakened = true;
        }
      }
      any = out_.apply(op::logical_or, any, all);
    }
    // Where the true condition cannot be known in time, the load is at least kept inside its array.
    return weakened ? out_.apply(op::logical_and, any, in_bounds(load)) : any;
  }

  id in_bounds(const instruction& load) {
    const array_info& array = kernel_.arrays[load.immediate];
    const id count =
        array.is_private()
            ? out_.constant(scalar::i64, static_cast<std::uint64_t>(array.private_count))
            : out_.add(
                  {.code = op::argument, .type = scalar::i64, .immediate = kernel_.first_size_slot + load.immediate});
    const id from_start = out_.apply(op::less_equal, out_.constant(scalar::i64, 0), load.a);
    return out_.apply(op::logical_and, from_start, out_.apply(op::less, load.a, count));
  }

  const function& kernel_;
  std::vector<demand> demands_;
  builder out_;
  std::vector<id> renamed_;
  std::vector<bool> waiting_;
  id quiet_until_ = 0;  ///< The next instruction that changes state or control.
};

}  // namespace

function guard_loads(const function& kernel) { return guarding(kernel).run(); }

}  // namespace yoke::ir

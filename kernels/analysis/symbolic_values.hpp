#pragma once

#include <optional>
#include <vector>

#include "analysis/affine.hpp"
#include "ir/launch.hpp"

namespace yoke::ir {

/// A kernel's integers as affine forms, for one box of items and one launch's values. Because integers wrap, a form
/// equals its value only modulo the type's size, until `exact` has shown that it fits.
class symbolic_values {
 public:
  /// A comparison that a condition implies: `larger - smaller >= margin`.
  struct inequality {
    id larger;
    id smaller;
    wide margin;
  };

  /// Symbols 0 to 2 are the indices.
  symbolic_values(const function& kernel, const bindings& bound, const box& items);

  /// Works out the form of an instruction with a result. Its operands have theirs.
  void define(id at, const path_facts& path);
  void set(id at, affine form) { forms_[at] = std::move(form); }
  [[nodiscard]] const affine& congruent(id at) const { return forms_[at]; }

  /// A form that equals the value on this path, if there is one.
  [[nodiscard]] static std::optional<affine> fitted(const affine& form, scalar type, const path_facts& path);
  /// As above, or else a new symbol.
  affine exact(id at, const path_facts& path);
  /// An index with quotients and remainders put back together: i / w * w + i % w is i.
  affine address(id at, const path_facts& path);

  affine unknown(const value_range& range) { return affine::of(add_symbol({range})); }
  symbol add_symbol(symbol_info info);
  std::vector<symbol_info>& symbols() { return symbols_; }

  /// Lists what follows from a condition's having the value `holds`. True if the list says as much as the condition.
  bool implications(id condition, bool holds, const path_facts& path, std::vector<inequality>& out, unsigned depth = 0);
  /// Adds those to the path.
  void assume(id condition, bool holds, path_facts& path);

 private:
  struct division {
    affine dividend;
    wide divisor;
    symbol quotient;
    symbol remainder;
  };

  affine compute(const instruction& in, const path_facts& path);
  affine product(const instruction& in, const path_facts& path);
  affine quotient_or_remainder(const instruction& in, const path_facts& path);
  affine divide(const affine& dividend, wide divisor, bool remainder, const path_facts& path);
  affine extreme(const instruction& in, const path_facts& path);
  affine choice(const instruction& in, const path_facts& path);
  affine masked(const instruction& in, const path_facts& path);
  affine joined_bits(const instruction& in, const path_facts& path);
  std::optional<bool> truth(const instruction& in, const path_facts& path);
  [[nodiscard]] std::optional<bool> decided(id condition) const;
  bool comparison_implications(const instruction& in, bool holds, const path_facts& path, std::vector<inequality>& out);

  const function& kernel_;
  const bindings& bound_;
  std::vector<symbol_info> symbols_;
  std::vector<affine> forms_;
  std::vector<std::optional<bool>> truths_;
  std::vector<division> divisions_;
  std::size_t steps_ = 0;  ///< Conditions share their parts, so one search for implications is cut short.
};

}  // namespace yoke::ir

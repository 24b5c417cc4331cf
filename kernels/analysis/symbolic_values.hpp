#pragma once

#include <array>
#include <memory>
#include <optional>
#include <variant>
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

  /// dividend = quotient × divisor + remainder, and the remainder is not negative.
  struct division {
    affine dividend;
    wide divisor;
    symbol quotient;
    symbol remainder;

    /// The dividend in the two results' terms.
    [[nodiscard]] affine recombined() const { return {0, {{quotient, divisor}, {remainder, 1}}}; }
    /// Whether its remainders are few enough to be a stencil's colours.
    [[nodiscard]] bool gives_colours() const { return divisor <= 8; }
  };

  /// The first of `values` if a test holds, and else the second. The test is `condition` or, if that is none, whether
  /// `sign` is not negative. The values are congruent forms, and each has a meaning only on its own side.
  struct selection {
    id condition;
    std::array<affine, 2> values;
    scalar type;
    affine sign{};
  };

  /// How a regular symbol follows from earlier ones.
  using definition = std::variant<division, selection>;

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
  /// A symbol for the result, which lies in `range`. `are_apart` says that the two sides leave a gap between them.
  affine selected(selection made, const value_range& range, bool are_apart);

  [[nodiscard]] value_traits traits_of(const affine& form) const;
  /// Null if it has none. A quotient and its remainder have the same.
  [[nodiscard]] const definition* definition_of(symbol s) const;

  /// Lists what follows from a condition's having the value `holds`. True if the list says as much as the condition.
  bool implications(id condition, bool holds, const path_facts& path, std::vector<inequality>& out, unsigned depth = 0);
  /// Adds those to the path.
  void assume(id condition, bool holds, path_facts& path);

  /// A condition's value on a path that knows more than the one on which it was computed.
  std::optional<bool> decide_again(id condition, const path_facts& path, unsigned depth = 0);
  /// Appends the symbols with colours that a condition compares.
  void find_colours(id condition, std::vector<symbol>& out, unsigned depth = 0) const;

 private:
  std::uint32_t add_definition(definition made);
  affine compute(const instruction& in, const path_facts& path);
  affine product(const instruction& in, const path_facts& path);
  affine quotient_or_remainder(const instruction& in, const path_facts& path);
  affine signed_remainder(const affine& dividend, wide divisor, scalar type, const path_facts& path);
  void define_division(const division& made, const value_range& dividends);
  [[nodiscard]] affine difference(const instruction& in) const;
  [[nodiscard]] affine same_in_parity(id at, unsigned depth = 0) const;
  affine divide(const affine& dividend, wide divisor, bool remainder, const path_facts& path);
  affine extreme(const instruction& in, const path_facts& path);
  affine choice(const instruction& in, const path_facts& path);
  affine masked(const instruction& in, const path_facts& path);
  affine joined_bits(const instruction& in, const path_facts& path);
  [[nodiscard]] value_traits traits_of_test(const instruction& in) const;
  std::optional<bool> truth(const instruction& in, const path_facts& path);
  [[nodiscard]] std::optional<bool> decided(id condition) const;
  bool comparison_implications(const instruction& in, bool holds, const path_facts& path, std::vector<inequality>& out);

  const function& kernel_;
  const bindings& bound_;
  std::vector<symbol_info> symbols_;
  std::vector<affine> forms_;
  std::vector<std::optional<bool>> truths_;
  std::vector<value_traits> test_traits_;  ///< Of booleans.
  std::vector<division> divisions_;
  std::vector<std::unique_ptr<const definition>> definitions_;
  std::size_t steps_ = 0;  ///< Conditions share their parts, so one search for implications is cut short.
};

}  // namespace yoke::ir

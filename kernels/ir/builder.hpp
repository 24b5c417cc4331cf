#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "ir/float_mode.hpp"
#include "ir/function.hpp"

namespace yoke::ir {

/// Appends instructions to a function. It folds constants, applies identities that keep every bit, and reuses an equal
/// pure instruction that is in scope, or an equal load with no store or control since.
class builder {
 public:
  /// Starts an empty body with the arrays, tables and properties of `like`.
  explicit builder(const function& like);

  id add(instruction in);
  /// Adds an instruction of another function, whose operands `renamed` translates.
  id copy(instruction in, const std::vector<id>& renamed);
  /// Computes a result of `source` again here, with the pure instructions from `from` on that it depends on.
  id copy_formula(const function& source, id at, id from, const std::vector<id>& renamed);

  id constant(scalar type, std::uint64_t bits) {
    return add({.code = op::constant, .type = type, .immediate = wrap(type, bits)});
  }
  /// A floating-point constant, rounded to `type`.
  id real(scalar type, double value) { return cast(type, constant(scalar::f64, detail::to_bits(value))); }
  id cast(scalar type, id a) { return add({op::cast, type, a}); }
  /// An operation whose result has its first operand's type, or is a comparison's boolean.
  id apply(op code, id a, id b = none) { return add({code, is_comparison(code) ? scalar::boolean : type_of(a), a, b}); }
  id select(id condition, id a, id b) { return add({op::select, type_of(a), condition, a, b}); }
  id variable(id start) { return add({op::variable, type_of(start), start}); }
  id get(id variable) { return add({op::get, type_of(variable), variable}); }
  void set(id variable, id value) { add({op::set, type_of(variable), variable, value}); }
  /// A branch with one side, which `body()` adds.
  template <class Body>
  void if_holds(id condition, const Body& body, bool is_rare = false) {
    add({.code = op::if_begin, .a = condition, .immediate = is_rare ? 1U : 0U});
    body();
    add({op::else_begin});
    add({op::if_end});
  }
  /// The number of an array's elements.
  id count_of(std::size_t array);

  [[nodiscard]] scalar type_of(id at) const { return result_[at].type; }
  function& result() { return result_; }
  function finish() { return std::move(result_); }

 private:
  using key = std::tuple<op, scalar, id, id, id, std::uint64_t>;

  id simplify(const instruction& in);
  id simplify_logic(const instruction& in);
  [[nodiscard]] bool equals(id at, std::uint64_t bits) const;
  void track_scope(op code);

  standard_float_mode mode_;
  function result_;
  std::map<key, id> known_;
  std::map<key, id> loads_;
  std::vector<key> known_in_order_;
  std::vector<std::size_t> scopes_;
};

}  // namespace yoke::ir

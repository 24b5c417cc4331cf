#pragma once

#include <random>

#include "fuzz/random_kernel.hpp"

namespace yoke::fuzz {

expression number(std::int64_t value, scalar type = scalar::i64);
expression make(op code, scalar type, std::vector<expression> operands);

/// Makes random expressions over the variables and arrays that are in scope. A seed must give the same ones with every
/// compiler, so no two arguments of a call may both draw numbers.
class random_expressions {
 public:
  /// Chooses the kernel's range and its arrays.
  random_expressions(random_kernel& kernel, std::uint64_t seed, bool with_doubles, bool with_floats);

  /// From 0 up to `count`.
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(count));
  }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  template <class T>
  T any_of(const std::vector<T>& choices) {
    return choices[static_cast<std::size_t>(below(std::ssize(choices)))];
  }

  scalar any_type();
  expression value(int depth);
  expression condition(int depth);
  /// An integer from 0 up to `count`.
  expression bounded(std::int64_t count, int depth);
  /// An element of an output or private array that belongs to this item, flaws aside.
  expression own_index(std::size_t array, int depth);
  /// A load from an input that is in bounds only where `guard` holds.
  expression risky_load(expression& guard);

  std::vector<expression> variables;  ///< A `get` for each.
  std::vector<expression> counters;
  std::vector<std::size_t> writable;

 private:
  static constexpr std::size_t inputs = 3;
  static constexpr std::size_t outputs = 3;

  expression any_operation(const std::vector<op>& codes, scalar type, std::vector<expression> operands);
  expression constant(scalar type);
  expression leaf(int depth);
  expression operation(int depth);
  expression load(std::size_t array, expression index);
  expression index(unsigned dimension);
  expression position(bool transposed);
  expression affine_index();
  expression input_load(int depth);
  expression right_index(std::size_t array, int depth);
  expression far_away(int depth);
  bool goes_wrong(flaw how) { return kernel_.allowed == how && one_in(6); }

  random_kernel& kernel_;
  std::mt19937_64 random_;
  std::vector<scalar> types_;
  std::vector<std::int64_t> layouts_;
};

}  // namespace yoke::fuzz

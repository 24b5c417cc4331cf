#pragma once

#include <vector>

#include "analysis/uniformity.hpp"
#include "analysis/value_ranges.hpp"
#include "simd/vector_builder.hpp"

namespace yoke::simd {

/// The LLVM values of a kernel's results for one vector of items, and the arithmetic that makes them. A result is
/// emitted in every form that it might be wanted in, and LLVM drops those that were not.
class lane_values {
 public:
  lane_values(vector_builder& builder, const ir::function& kernel, const ir::uniformity& lanes);

  [[nodiscard]] const ir::lane_shape& shape(ir::id at) const { return lanes_.shapes[at]; }
  /// A uniform value, or lane 0 of a linear one.
  [[nodiscard]] Value* first(ir::id at) const { return forms_[at].first; }
  Value* all(ir::id at);
  /// The low 32 bits of each lane of an integer of 32 or 64 bits.
  Value* low(ir::id at);

  /// Defines a result by its first lane if it is uniform or linear, and by all its lanes otherwise.
  void define(ir::id at, Value* value);
  /// Defines the result of a function of operands.
  void compute(ir::id at);
  /// A pure operation on scalars or on vectors, whose first operand has the type `from`.
  Value* operate(ir::op code, ir::scalar type, ir::scalar from, Value* a, Value* b = nullptr, Value* c = nullptr);

  /// Whether an index that varies is negative, or `count` or more, in a lane that is on.
  Value* any_outside(ir::id index, ir::id count, Value* mask);

 private:
  struct forms {
    Value* first = nullptr;
    Value* all = nullptr;
    Value* low = nullptr;
  };

  Value* convert(ir::scalar to, ir::scalar from, Value* a);
  Value* divide_as_doubles(ir::op code, ir::scalar type, Value* a, Value* b);
  Value* compute_all(const ir::instruction& in);
  Value* compute_low(const ir::instruction& in);
  Value* any_lane_outside(ir::id index, ir::id count, Value* mask);
  Value* compare_in_32_bits(const ir::instruction& in);
  [[nodiscard]] bool fits(ir::id at) const;

  vector_builder& b_;
  const ir::function& kernel_;
  const ir::uniformity& lanes_;
  std::vector<ir::value_range> ranges_;
  std::vector<forms> forms_;
};

}  // namespace yoke::simd

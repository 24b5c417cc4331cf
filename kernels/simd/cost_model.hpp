#pragma once

#include <map>
#include <vector>

#include "analysis/uniformity.hpp"

namespace yoke::simd {

/// Estimates the machine instructions that one item of a legalized kernel takes, with and without SIMD across items.
class cost_model {
 public:
  cost_model(const ir::function& kernel, unsigned vector_bits);

  /// The loads that SIMD code would gather again and again, and should read from a copy instead.
  [[nodiscard]] const std::vector<ir::id>& loads_to_stage() const { return staged_; }
  /// With those loads staged.
  [[nodiscard]] bool simd_pays() const;
  [[nodiscard]] double simd_cost() const;
  [[nodiscard]] double scalar_cost() const;
  /// If every operation took whole vectors.
  [[nodiscard]] double ideal_cost() const;
  /// Whether LLVM makes better vectors of the scalar code.
  [[nodiscard]] bool suits_llvms_vectoriser() const;
  /// Whether it has no loop, and few operations for each access.
  [[nodiscard]] bool mostly_moves_data() const;
  /// Whether, as in a transpose, neighbours in a row touch separate cache lines and neighbours in a column the same.
  [[nodiscard]] bool crosses_rows() const;
  /// The accesses in the code whose lanes are not evenly spaced.
  [[nodiscard]] std::size_t uneven_accesses() const;
  /// Whether much of SIMD code's time would go into reading or writing lane by lane.
  [[nodiscard]] bool mostly_gathers() const;
  /// Whether a few items cost less one after the other than in a masked vector.
  [[nodiscard]] bool is_light() const;
  /// The size in bits that most of the varying data has.
  [[nodiscard]] unsigned usual_bits() const;
  /// The most vectors that a loop carries from pass to pass, its mask included. 0 without loops.
  [[nodiscard]] unsigned carried_vectors() const;
  /// For scalar code, as lane_plan::loop_lanes.
  [[nodiscard]] std::map<ir::id, unsigned> narrow_loops() const;

 private:
  [[nodiscard]] double work(ir::id at) const;
  [[nodiscard]] double share_of_register(ir::id at) const;
  [[nodiscard]] double simd_cost(ir::id at) const;
  [[nodiscard]] double scalar_cost(ir::id at) const;
  [[nodiscard]] bool goes_lane_by_lane(ir::id at) const;
  [[nodiscard]] bool vectorises_alone(ir::id loop) const;

  const ir::function& kernel_;
  const ir::outline shape_;
  const ir::uniformity lanes_;
  const std::vector<double> runs_;
  const unsigned vector_bits_;
  std::vector<bool> vectorises_;
  std::vector<ir::id> staged_;
};

}  // namespace yoke::simd

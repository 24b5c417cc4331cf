#pragma once

// A CPU's driver runs a work-group's items one vector after another, each through a whole loop, and often not as
// vectors at all. So where it pays, one work-item runs the team, and its workers are the components of OpenCL's vector
// types.
//
// A value that is the same in all lanes is the scalar vN, as in any kernel. Any other is the vectors wN_0, wN_1
// and so on, and if it is linear its first lane is vN too. There are no masks: a branch or a loop in which lanes part,
// and any operation that has no plain vector form, runs as scalar code for one `lane` after another.

#include <string>

#include "analysis/uniformity.hpp"
#include "function_ref.hpp"

namespace yoke::ir::opencl {

class vector_team {
 public:
  static constexpr unsigned vector_lanes = 16;

  /// `kernel` is legalized, and spread over `lanes` workers, which fill whole vectors. `is_volatile` tells that of each
  /// array.
  vector_team(const function& kernel, const outline& shape, unsigned lanes, std::vector<bool> is_volatile);

  /// An estimate of how much of the work is not done lane by lane, from 0 to 1. It is 0 if it cannot be printed.
  [[nodiscard]] double part_in_vectors() const;

  struct output {
    support::function_ref<void(const std::string&)> line;
    support::function_ref<void(id)> as_scalar;
  };
  void print(const output& to) const;

 private:
  [[nodiscard]] bool is_uniform(id at) const { return at == none || lanes_.shapes[at].uniform(); }
  [[nodiscard]] bool is_one_vector(id access) const;
  /// The last of the instructions from `at` on that run lane by lane, or none.
  [[nodiscard]] id scalar_until(id at) const;

  /// Of one vector, which is the `part` of the lanes.
  [[nodiscard]] std::string all_lanes(id at, unsigned part) const;
  [[nodiscard]] std::string address(id access, unsigned part) const;
  [[nodiscard]] std::string expression(id at, unsigned part) const;
  [[nodiscard]] std::string in_any_lane(id condition) const;
  /// Prints `line(part)` for each vector.
  void for_each_part(const output& to, support::function_ref<std::string(unsigned)> line) const;
  void print_vector(id at, const output& to) const;
  void print_lane_by_lane(id first, id last, const output& to) const;

  const function& kernel_;
  const outline& shape_;
  const unsigned width_;
  const std::vector<bool> is_volatile_;
  const uniformity lanes_;
};

}  // namespace yoke::ir::opencl

#include "simd/lane_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "analysis/characteristics.hpp"
#include "analysis/uniformity.hpp"
#include "passes/passes.hpp"

namespace yoke::simd {
namespace {

using namespace ir;

/// Estimates the machine instructions that one item takes, with and without SIMD across items.
class cost_model {
 public:
  cost_model(const function& kernel, unsigned vector_bits)
      : kernel_(kernel),
        shape_(kernel),
        lanes_(find_uniformity(kernel, shape_, 2)),
        runs_(estimate_frequencies(kernel, shape_).of),
        vector_bits_(vector_bits),
        vectorises_(kernel.size()) {
    for (id at = 0; at < kernel.size(); ++at) {
      if (kernel[at].code == op::loop_begin) vectorises_[at] = vectorises_alone(at);
    }
  }

  [[nodiscard]] bool simd_pays() const {
    constexpr double idle_lanes_in_masked_loops = 1.5;
    double scalar_cost = 0;
    double simd_cost = 0;
    for (id at = 0; at < kernel_.size(); ++at) {
      const id loop = shape_.loop_of(at);
      const double work = runs_[at] * weight(kernel_[at]);
      const double share_of_register = std::max(32U, bits_of(kernel_[at].type)) / static_cast<double>(vector_bits_);
      scalar_cost += loop != none && vectorises_[loop] ? work * share_of_register : work;
      simd_cost += (goes_lane_by_lane(at) ? 3 * work : work * share_of_register) *
                   (loop != none && lanes_.masked[loop] ? idle_lanes_in_masked_loops : 1);
    }
    return simd_cost <= scalar_cost;
  }

  /// Left to itself, LLVM sizes a loop's vectors by its widest type, and half-fills those of bytes and shorts.
  [[nodiscard]] std::map<id, unsigned> narrow_loops() const {
    constexpr unsigned narrow_bits = 16;
    std::map<id, unsigned> lanes;
    for (id at = 0; at < kernel_.size(); ++at) {
      const id loop = shape_.loop_of(at);
      if (kernel_[at].code == op::load && bits_of(kernel_[at].type) <= narrow_bits && loop != none && vectorises_[loop])
        lanes[loop] = vector_bits_ / narrow_bits;
    }
    for (id at = 0; at < kernel_.size(); ++at) {
      if (is_float(kernel_[at].type)) lanes.erase(shape_.loop_of(at));
    }
    return lanes;
  }

  /// The size in bits that most of the varying data has.
  [[nodiscard]] unsigned usual_bits() const {
    double narrow = 0;
    double broad = 0;
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      if (!has_result(in.code) || in.type == scalar::boolean || !lanes_.shapes[at].varying()) continue;
      // An i64 is most often an index, which is computed in 32 bits.
      (in.type == scalar::f64 || in.type == scalar::u64 ? broad : narrow) += runs_[at];
    }
    return broad > narrow ? 64 : 32;
  }

  /// The most vectors that a loop carries from pass to pass, its mask included. 0 without loops.
  [[nodiscard]] unsigned carried_vectors() const {
    std::vector<unsigned> carried(kernel_.size());
    std::vector<bool> counted(kernel_.size());
    for (id at = 0; at < kernel_.size(); ++at) {
      const instruction& in = kernel_[at];
      const id loop = shape_.loop_of(at);
      if (in.code == op::loop_begin && lanes_.masked[at]) ++carried[at];
      if (in.code != op::set || loop == none || in.a > loop || counted[in.a] || !lanes_.shapes[in.a].varying())
        continue;
      counted[in.a] = true;
      ++carried[loop];
    }
    return carried.empty() ? 0 : *std::max_element(carried.begin(), carried.end());
  }

 private:
  static double weight(const instruction& in) {
    if (in.code == op::sqrt || in.code == op::divide || in.code == op::remainder) return 8;
    return in.a != none && in.code != op::get && in.code != op::set && in.code != op::variable ? 1 : 0;
  }

  [[nodiscard]] bool goes_lane_by_lane(id at) const {
    const instruction& in = kernel_[at];
    if (!is_access(in.code) || lanes_.shapes[in.a].uniform()) return false;
    const array_info& array = kernel_.array_of(at);
    const lane_shape& index = lanes_.shapes[in.a];
    const std::int64_t spacing = array.stride / size_of(array.type);
    if (array.is_private() || index.varying()) return array.is_private() || !index.often_consecutive;
    return std::abs(index.stride * spacing) > (in.code == op::load ? widest_shuffled_stride : 1);
  }

  /// Whether LLVM's loop vectoriser can take a loop of the scalar code: it is straight, walks its arrays one element at
  /// a time, and has no floating-point sum, whose order must stay.
  [[nodiscard]] bool vectorises_alone(id loop) const {
    enum class motion : std::uint8_t { still, stepping, other };
    std::vector<motion> moves(shape_.end(loop) - loop, motion::still);
    const auto of = [&](id at) { return at == none || at < loop ? motion::still : moves[at - loop]; };
    const std::vector<induction> counters = inductions_of(kernel_, shape_, loop);
    for (id at = loop + 1; at < shape_.end(loop); ++at) {
      const instruction& in = kernel_[at];
      if (in.code == op::if_begin || in.code == op::loop_begin || (in.code == op::set && is_float(in.type)))
        return false;
      if (is_access(in.code) && of(in.a) == motion::other) return false;
      motion& now = moves[at - loop];
      now = std::max({of(in.a), of(in.b), of(in.c)});
      if (in.code == op::get) {
        const bool counts =
            std::any_of(counters.begin(), counters.end(), [&](const induction& c) { return c.variable == in.a; });
        now = counts ? motion::stepping : motion::other;
      } else if (now == motion::stepping && in.code != op::add && in.code != op::subtract && in.code != op::cast) {
        now = motion::other;
      }
    }
    return true;
  }

  const function& kernel_;
  const outline shape_;
  const uniformity lanes_;
  const std::vector<double> runs_;
  const unsigned vector_bits_;
  std::vector<bool> vectorises_;
};

}  // namespace

lane_plan plan_lanes(const function& kernel, unsigned vector_bits) {
  const cost_model costs(kernel, vector_bits);
  if (!costs.simd_pays()) return {.loop_lanes = costs.narrow_loops()};

  lane_plan plan{.mask_bits = costs.usual_bits()};
  plan.tail_lanes = vector_bits / plan.mask_bits;
  // A loop that carries little waits on its own results, so it gains from more in flight; one that carries much would
  // run out of registers. Long kernels are kept narrow for the sake of compile time, and large arrays for the stack's.
  const unsigned carried = costs.carried_vectors();
  unsigned registers = carried == 1 || carried == 2 ? 4 : 2;
  if (carried > 6 || kernel.size() > 2000 || private_bytes(kernel) > 1024) registers = 1;
  plan.lanes = registers * plan.tail_lanes;

  if (carried == 1 || carried == 2) {
    const unsigned rows = 4 / carried;
    plan.jammed = jam_rows(kernel, rows);
    if (plan.jammed) {
      plan.rows = rows;
      plan.jammed_lanes = 2 * plan.tail_lanes;
    }
  }
  return plan;
}

}  // namespace yoke::simd

#include "simd/cost_model.hpp"

#include <algorithm>
#include <cstdlib>

#include "analysis/characteristics.hpp"
#include "passes/passes.hpp"
#include "simd/lane_plan.hpp"

namespace yoke::simd {

using namespace ir;

namespace {

constexpr unsigned narrow_bits = 16;

bool divides(const instruction& in) { return in.code == op::divide || in.code == op::remainder; }

template <class Term>
double sum_over(const function& kernel, const Term& term) {
  double sum = 0;
  for (id at = 0; at < kernel.size(); ++at) sum += term(at);
  return sum;
}

}  // namespace

cost_model::cost_model(const function& kernel, unsigned vector_bits)
    : kernel_(kernel),
      shape_(kernel),
      lanes_(find_uniformity(kernel, shape_, 2)),
      runs_(estimate_frequencies(kernel, shape_).of),
      vector_bits_(vector_bits),
      vectorises_(kernel.size()) {
  // A vectorised loop ends by adding up its lanes, which only a long one makes up for.
  constexpr double long_loop = 64;
  std::vector<bool> gathers(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code == op::loop_begin) vectorises_[at] = vectorises_alone(at);
    const id loop = shape_.loop_of(at);
    if (loop == none || shape_.loop_of(loop) == none) continue;
    gathers[at] =
        goes_lane_by_lane(at) && (!vectorises_[loop] || runs_[loop] < long_loop * runs_[shape_.loop_of(loop)]);
  }
  if (!kernel.has_teams()) staged_ = stageable_loads(kernel, gathers);
}

double cost_model::work(id at) const {
  const instruction& in = kernel_[at];
  if (in.code == op::sqrt || divides(in)) return 8 * runs_[at];
  // Either kind of code folds most index arithmetic into its addressing.
  if (is_pure(in.code) && is_integer(in.type) && !lanes_.shapes[at].varying()) return 0;
  return in.a != none && in.code != op::get && in.code != op::set && in.code != op::variable ? runs_[at] : 0;
}

double cost_model::share_of_register(id at) const {
  return std::max(32U, bits_of(kernel_[at].type)) / static_cast<double>(vector_bits_);
}

double cost_model::scalar_cost(id at) const {
  const id loop = shape_.loop_of(at);
  return loop != none && vectorises_[loop] ? work(at) * share_of_register(at) : work(at);
}

double cost_model::simd_cost(id at) const {
  constexpr double idle_lanes_in_masked_loops = 1.5;
  const id loop = shape_.loop_of(at);
  const instruction& in = kernel_[at];
  double cost = work(at) * share_of_register(at);
  // In a loop each lane walks a stream of its own, and streams that are written crowd each other out of the cache.
  if (goes_lane_by_lane(at)) cost = work(at) * (in.code == op::store && loop != none ? 6 : 3);
  return loop != none && lanes_.masked[loop] ? cost * idle_lanes_in_masked_loops : cost;
}

double cost_model::simd_cost() const {
  return sum_over(kernel_, [&](id at) { return simd_cost(at); });
}

double cost_model::scalar_cost() const {
  return sum_over(kernel_, [&](id at) { return scalar_cost(at); });
}

double cost_model::ideal_cost() const {
  return sum_over(kernel_, [&](id at) {
    const auto stride =
        static_cast<double>(is_access(kernel_[at].code) ? std::abs(lanes_.shapes[kernel_[at].a].stride) : 0);
    // Each of the vectors that are interleaved takes a part of every other.
    return work(at) * share_of_register(at) * std::max({1.0, stride, stride * stride / 3});
  });
}

bool cost_model::simd_pays() const { return simd_cost() <= scalar_cost() && !suits_llvms_vectoriser(); }

bool cost_model::mostly_moves_data() const {
  constexpr double operations_for_each_access = 6;
  const auto excess = [&](id at) {
    if (is_access(kernel_[at].code))
      return goes_lane_by_lane(at) ? simd_cost(at) / share_of_register(at) : -operations_for_each_access * work(at);
    return lanes_.shapes[at].varying() ? work(at) : 0;
  };
  return carried_vectors() == 0 && sum_over(kernel_, excess) <= 0;
}

bool cost_model::crosses_rows() const {
  if (std::ranges::count(kernel_.code, op::loop_begin, &instruction::code) > 0) return false;
  std::vector<bool> follows_row(kernel_.size());
  const auto follows = [&](id at) { return at != none && follows_row[at]; };
  for (id at = 0; at < kernel_.size(); ++at) {
    const instruction& in = kernel_[at];
    if (is_access(in.code) && follows(in.a) && goes_lane_by_lane(at)) return true;
    const bool is_sum = in.code == op::add || in.code == op::subtract || in.code == op::cast;
    follows_row[at] = is_sum ? follows(in.a) || follows(in.b) : in.code == op::index && in.immediate == row_dimension;
  }
  return false;
}

std::size_t cost_model::uneven_accesses() const {
  const auto is_uneven = [&](const instruction& in) { return is_access(in.code) && lanes_.shapes[in.a].varying(); };
  return static_cast<std::size_t>(std::ranges::count_if(kernel_.code, is_uneven));
}

bool cost_model::mostly_gathers() const {
  double balance = 0;
  for (id at = 0; at < kernel_.size(); ++at) {
    const bool streams = is_access(kernel_[at].code) && goes_lane_by_lane(at) && shape_.loop_of(at) != none &&
                         lanes_.shapes[kernel_[at].a].linear();
    balance += streams ? simd_cost(at) : -simd_cost(at);
  }
  return balance > 0;
}

bool cost_model::is_light() const {
  constexpr double masked_vector = 16;
  return sum_over(kernel_, [&](id at) { return work(at); }) <= masked_vector;
}

unsigned cost_model::usual_bits() const {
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

unsigned cost_model::carried_vectors() const {
  std::vector<unsigned> carried(kernel_.size());
  std::vector<bool> counted(kernel_.size());
  for (id at = 0; at < kernel_.size(); ++at) {
    const instruction& in = kernel_[at];
    const id loop = shape_.loop_of(at);
    if (in.code == op::loop_begin && lanes_.masked[at] && runs_[at] > 0) ++carried[at];
    if (in.code != op::set || loop == none || in.a > loop || runs_[at] == 0 || counted[in.a] ||
        !lanes_.shapes[in.a].varying())
      continue;
    counted[in.a] = true;
    ++carried[loop];
  }
  return carried.empty() ? 0 : *std::max_element(carried.begin(), carried.end());
}

// Left to itself, LLVM sizes a loop's vectors by its widest type, and half-fills those of bytes and shorts.
std::map<id, unsigned> cost_model::narrow_loops() const {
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

bool cost_model::goes_lane_by_lane(id at) const {
  const instruction& in = kernel_[at];
  if (divides(in) && is_integer(in.type) && size_of(in.type) == 8)
    return !lanes_.shapes[at].uniform() && !kernel_.is_constant(in.b);
  if (is_atomic(in.code)) return true;
  if (!is_access(in.code) || lanes_.shapes[in.a].uniform()) return false;
  if (std::ranges::count(staged_, at) > 0) return false;
  const array_info& array = kernel_.array_of(at);
  const lane_shape& index = lanes_.shapes[in.a];
  if (array.is_per_lane() || index.varying()) return array.is_per_lane() || !index.often_consecutive;
  const std::int64_t stride = index.stride * array.spacing();
  return in.code == op::load ? std::abs(stride) > widest_shuffled_stride : stride != 1;
}

// Whether LLVM's loop vectoriser can take a loop of the scalar code: it has no jump, walks its arrays one element at a
// time, and has no floating-point sum, whose order must stay.
bool cost_model::vectorises_alone(id loop) const {
  enum class motion : std::uint8_t { still, stepping, other };
  std::vector<motion> moves(shape_.end(loop) - loop, motion::still);
  const auto of = [&](id at) { return at == none || at < loop ? motion::still : moves[at - loop]; };
  const std::vector<induction> counters = inductions_of(kernel_, shape_, loop);
  for (id at = loop + 1; at < shape_.end(loop); ++at) {
    const instruction& in = kernel_[at];
    if (in.code == op::loop_begin || is_jump(in.code) || is_atomic(in.code) || in.code == op::require ||
        (in.code == op::set && is_float(in.type)))
      return false;
    if (in.code == op::store && (of(in.a) == motion::still || shape_.parent(at) != loop)) return false;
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

// LLVM can vectorise a kernel with no loop, whose accesses are unconditional and evenly spaced, along its row. It then
// does two things better: it interleaves strided stores, and it computes on bytes and shorts in narrow lanes.
bool cost_model::suits_llvms_vectoriser() const {
  bool strided_store = false;
  bool narrow = true;
  for (id at = 0; at < kernel_.size(); ++at) {
    const instruction& in = kernel_[at];
    if (in.code == op::loop_begin || is_jump(in.code) || is_atomic(in.code) || in.code == op::require ||
        in.code == op::lookup || in.code == op::clear || (in.code == op::load && in.b != none))
      return false;
    narrow = narrow && !is_float(in.type) && (!divides(in) || (kernel_.is_constant(in.b) && size_of(in.type) < 8));
    if (!is_access(in.code)) continue;
    if (shape_.parent(at) != none) return false;
    const lane_shape& index = lanes_.shapes[in.a];
    const std::int64_t stride = index.stride * kernel_.array_of(at).spacing();
    if (index.varying() || !index.whole || stride < -1 || stride > widest_shuffled_stride) return false;
    strided_store = strided_store || (in.code == op::store && stride != 1);
    narrow = narrow && bits_of(in.type) <= narrow_bits;
  }
  return strided_store || narrow;
}

}  // namespace yoke::simd

#include "analysis/uniformity.hpp"

#include <algorithm>
#include <cstdlib>

namespace yoke::ir {
namespace {

using kind = lane_shape::kind;

lane_shape varying(bool often_consecutive = false) { return {kind::varying, 0, true, often_consecutive}; }

lane_shape linear(wide stride, bool whole) {
  constexpr wide largest_stride = 1 << 20;
  if (stride == 0 || stride > largest_stride || stride < -largest_stride) return varying();
  return {kind::linear, static_cast<std::int64_t>(stride), whole};
}

bool consecutive(const lane_shape& s) { return s.often_consecutive || (s.linear() && s.stride == 1); }

/// The shape of something that is one of the two, in each lane.
lane_shape mixed(const lane_shape& a, const lane_shape& b) { return varying(consecutive(a) || consecutive(b)); }

class solver {
 public:
  solver(const function& kernel, const outline& shape)
      : kernel_(kernel),
        outline_(shape),
        result_{std::vector<lane_shape>(kernel.size()), std::vector<bool>(kernel.size())},
        leaves_apart_(kernel.size()),
        continues_apart_(kernel.size()),
        first_get_(kernel.size(), none),
        last_get_(kernel.size(), 0),
        forced_(kernel.size()) {
    for (id at = 0; at < kernel.size(); ++at) {
      if (kernel[at].code != op::get) continue;
      first_get_[kernel[at].a] = std::min(first_get_[kernel[at].a], at);
      last_get_[kernel[at].a] = at;
    }
  }

  /// Every flag only ever goes from false to true, so this ends.
  uniformity run() {
    do {
      changed_ = false;
      for (id at = 0; at < kernel_.size(); ++at) visit(at);
    } while (changed_);
    return std::move(result_);
  }

 private:
  [[nodiscard]] const lane_shape& of(id at) const { return result_.shapes[at]; }

  void raise(std::vector<bool>& flags, id at) {
    changed_ = changed_ || !flags[at];
    flags[at] = true;
  }

  [[nodiscard]] lane_shape sum(const instruction& in) const {
    const lane_shape& a = of(in.a);
    const lane_shape& b = of(in.b);
    if (a.varying() || b.varying())
      return varying((a.often_consecutive && b.uniform()) ||
                     (in.code == op::add && b.often_consecutive && a.uniform()));
    return linear(in.code == op::add ? a.stride + b.stride : a.stride - b.stride, a.whole && b.whole);
  }

  [[nodiscard]] lane_shape scaled(const instruction& in) const {
    const bool swapped = in.code == op::multiply && kernel_.is_constant(in.a);
    const lane_shape& value = of(swapped ? in.b : in.a);
    const instruction& factor = kernel_[swapped ? in.a : in.b];
    if (!value.linear() || factor.code != op::constant) return varying();
    const wide by = in.code == op::multiply ? number_of(in.type, factor.immediate)
                                            : wide{1} << (factor.immediate & (bits_of(in.type) - 1));
    return linear(value.stride * by, value.whole);
  }

  /// As a period, it would break most vectors.
  [[nodiscard]] bool is_small(id at) const { return kernel_.is_constant(at) && kernel_[at].immediate < 31; }

  [[nodiscard]] lane_shape result_shape(const instruction& in) const {
    if (in.code == op::worker) return linear(1, true);
    if (in.code == op::index)
      return in.immediate == column_dimension && !kernel_.has_teams() ? linear(1, true) : lane_shape{};
    if (in.code == op::get) return of(in.a);
    if (is_atomic(in.code)) return varying();
    // A guarded load's value is not used where its guard fails, so the guard does not make it vary.
    if (in.code == op::load)
      return of(in.a).uniform() && !kernel_.arrays[in.immediate].is_per_lane() ? lane_shape{} : varying();
    const auto operands = in.operands();
    if (std::all_of(operands.begin(), operands.end(), [&](id at) { return at == none || of(at).uniform(); })) return {};
    if (!is_integer(in.type) || size_of(in.type) < 4) return varying();

    const lane_shape& a = of(in.a);
    switch (in.code) {
      case op::cast:
        if (!a.linear()) return a;
        return linear(a.stride, size_of(in.type) == 4 || (a.whole && size_of(kernel_[in.a].type) == 8));
      case op::add:
      case op::subtract: return sum(in);
      case op::negate: return a.linear() ? linear(-a.stride, a.whole) : varying();
      case op::multiply:
      case op::shift_left: return scaled(in);
      case op::select: return a.uniform() && of(in.b) == of(in.c) ? of(in.b) : mixed(of(in.b), of(in.c));
      case op::min:
      case op::max: return mixed(a, of(in.b));
      case op::bit_and: return is_small(in.a) || is_small(in.b) ? varying() : mixed(a, of(in.b));
      case op::remainder: return varying(consecutive(a) && !is_small(in.b));
      case op::abs: return varying(consecutive(a));
      default: return varying();
    }
  }

  [[nodiscard]] bool varies(id construct) const {
    return kernel_[construct].code == op::if_begin && !of(kernel_[construct].a).uniform();
  }

  /// Whether lanes that are off at a set can read its variable afterwards.
  [[nodiscard]] bool needs_mask(id set) const {
    const id variable = kernel_[set].a;
    for (id around = outline_.parent(set); around != none && around > variable; around = outline_.parent(around)) {
      if (varies(around) || (continues_apart_[around] && set < outline_.middle(around))) return true;
      const bool dies_with_loop = outline_.loop_of(variable) == outline_.loop_of(around) &&
                                  first_get_[variable] > around && last_get_[variable] < outline_.end(around);
      if (leaves_apart_[around] && !dies_with_loop) return true;
    }
    return false;
  }

  void visit_jump(id at) {
    const op code = kernel_[at].code;
    const id loop = outline_.loop_of(at);
    const id target = code == op::finish ? none : loop;
    bool apart = false;
    for (id around = outline_.parent(at); around != target; around = outline_.parent(around)) {
      apart = apart || varies(around) || result_.masked[around];
    }
    if (apart && code == op::finish) {
      for (id around = loop; around != none; around = outline_.loop_of(around)) raise(result_.masked, around);
    } else if (apart || (code == op::break_loop && continues_apart_[loop])) {
      raise(code == op::break_loop ? leaves_apart_ : continues_apart_, loop);
      raise(result_.masked, loop);
    }
    if (apart || (target != none && result_.masked[target])) raise(result_.masked, at);
  }

  void visit(id at) {
    const instruction& in = kernel_[at];
    if (has_result(in.code)) {
      result_.shapes[at] = result_shape(in);
    } else if (in.code == op::variable) {
      // A linear variable keeps only its first lane, which must then give all the others.
      const bool varies = forced_[at] || !of(in.a).whole;
      result_.shapes[at] = varies ? varying(consecutive(of(in.a))) : of(in.a);
    } else if (in.code == op::set) {
      if (needs_mask(at)) raise(result_.masked, at);
      if (!of(in.a).varying() && (result_.masked[at] || of(in.a) != of(in.b))) raise(forced_, in.a);
    } else if (in.code == op::loop_test && !of(in.a).uniform()) {
      raise(leaves_apart_, outline_.parent(at));
      raise(result_.masked, outline_.parent(at));
    } else if (is_jump(in.code)) {
      visit_jump(at);
    }
  }

  const function& kernel_;
  const outline& outline_;
  uniformity result_;
  std::vector<bool> leaves_apart_;
  std::vector<bool> continues_apart_;
  std::vector<id> first_get_;
  std::vector<id> last_get_;
  std::vector<bool> forced_;  ///< Variables that must vary, whatever they start as.
  bool changed_ = false;
};

}  // namespace

uniformity find_uniformity(const function& kernel, const outline& shape, unsigned lanes) {
  if (lanes == 1) return {std::vector<lane_shape>(kernel.size()), std::vector<bool>(kernel.size())};
  return solver(kernel, shape).run();
}

}  // namespace yoke::ir

#include "analysis/rehearsal.hpp"

#include "analysis/deciding_slots.hpp"
#include "hashing.hpp"
#include "ir/evaluate.hpp"
#include "ir/float_mode.hpp"

namespace yoke::ir {

rehearsal::rehearsal(const function& kernel, const outline& shape, const bindings& bound, following what)
    : kernel_(kernel),
      shape_(shape),
      bound_(bound),
      follows_values_(what == following::values),
      next_needed_(kernel.size() + 1, kernel.size()),
      values_(kernel.size()) {
  const std::vector<bool> decides = deciding_values(kernel);
  for (id at = kernel.size(); at-- > 0;) {
    const instruction& in = kernel[at];
    const bool is_needed =
        follows_values_ || is_access(in.code) || is_control(in.code) || decides[in.code == op::set ? in.a : at];
    next_needed_[at] = is_needed ? at : next_needed_[at + 1];
  }
}

std::optional<fault> rehearsal::follow(const point& item, std::vector<sure_access>& found) {
  const standard_float_mode mode;
  item_ = item;
  // Both kinds of rehearsal count only control, so they get equally far.
  std::size_t steps_left = 256 + std::size_t{kernel_.size()} / 4;
  for (id at = next_needed_[0]; at < kernel_.size();) {
    const instruction& in = kernel_[at];
    if (is_control(in.code)) {
      at = steps_left-- == 0 ? kernel_.size() : next_needed_[control(at)];
      continue;
    }
    if (is_access(in.code)) {
      if (std::optional<fault> outside = touch(at, found)) return outside;
    }
    values_[in.code == op::set ? in.a : at] = compute(at);
    at = next_needed_[at + 1];
  }
  return std::nullopt;
}

rehearsal::value rehearsal::own_to_item(id at) const {
  std::uint64_t hash = at;
  support::mix(hash, item_[0], item_[1], item_[2]);
  return {hash, false};
}

rehearsal::value rehearsal::compute(id at) const {
  const instruction& in = kernel_[at];
  const value a = of(in.a);
  const value b = of(in.b);
  const value c = of(in.c);
  switch (in.code) {
    case op::constant: return {in.immediate};
    case op::argument: return {bound_.values[in.immediate]};
    case op::index: return {static_cast<std::uint64_t>(item_[in.immediate])};
    case op::variable:
    case op::get:
    case op::column: return a;
    case op::set: return b;
    case op::store:
    case op::clear: return {};
    default: break;
  }
  if (is_access(in.code) && !follows_values_) return {0, false};
  if (is_atomic(in.code) || (in.code == op::load && kernel_.array_of(at).is_private())) return own_to_item(at);
  if (in.code == op::select && a.is_known) return a.bits != 0 ? b : c;
  if (in.code == op::logical_and || in.code == op::logical_or) {
    const std::uint64_t decisive = in.code == op::logical_or ? 1 : 0;
    if ((a.is_known && a.bits == decisive) || (b.is_known && b.bits == decisive)) return {decisive};
  }
  if (a.is_known && b.is_known && c.is_known && is_pure(in.code) && in.code != op::lookup && !is_library_call(in.code))
    return {evaluate(in.code, in.type, kernel_[in.a].type, a.bits, b.bits, c.bits)};
  std::uint64_t hash = in.immediate;
  if (follows_values_) support::mix(hash, in.code, in.type, a.bits, b.bits, c.bits);
  return {hash, false};
}

std::optional<fault> rehearsal::touch(id at, std::vector<sure_access>& found) {
  const instruction& in = kernel_[at];
  if (in.code == op::load && in.b != none && (!of(in.b).is_known || of(in.b).bits == 0)) return std::nullopt;
  const instruction& index = kernel_[in.a];
  if (index.code == op::column && of(index.b).is_known && of(index.b).bits >= of(index.c).bits)
    return fault{in, static_cast<std::int64_t>(of(index.b).bits), of(index.c).bits, item_, kernel_.rank};
  if (!of(in.a).is_known) return std::nullopt;
  const auto element = static_cast<std::int64_t>(of(in.a).bits);
  if (element < 0 || element >= count_of(kernel_, bound_, in.immediate))
    return fault{in, element, {}, item_, kernel_.rank};
  found.push_back({at, item_, element, in.code == op::store ? of(in.b).bits : 0});
  return std::nullopt;
}

id rehearsal::control(id at) {
  constexpr std::uint64_t most_passes = 3;
  const instruction& in = kernel_[at];
  const id around = shape_.parent(at);
  switch (in.code) {
    case op::if_begin:
      if (!of(in.a).is_known) return skip(at);
      return of(in.a).bits != 0 ? at + 1 : shape_.middle(at) + 1;
    case op::else_begin: return shape_.end(around);
    case op::loop_begin: values_[at] = {}; break;
    case op::loop_test:
      if (!of(in.a).is_known || (of(in.a).bits != 0 && values_[around].bits++ == most_passes)) return skip(around);
      return of(in.a).bits != 0 ? at + 1 : shape_.end(around) + 1;
    case op::loop_end: return around + 1;
    case op::break_loop: return shape_.end(shape_.loop_of(at)) + 1;
    case op::continue_loop: return shape_.middle(shape_.loop_of(at));
    case op::finish: return kernel_.size();
    default: break;
  }
  return at + 1;
}

// The variables that the construct assigns become a function of all that it reads.
id rehearsal::skip(id construct) {
  if (kernel_[construct].code == op::if_begin && (shape_.breaks(construct) || shape_.continues(construct)))
    construct = shape_.loop_of(construct);
  if (shape_.finishes(construct)) return kernel_.size();
  std::uint64_t hash = construct;
  for (id at = construct; at < shape_.end(construct) && follows_values_; ++at) {
    const instruction& in = kernel_[at];
    if (in.code == op::index) support::mix(hash, item_[in.immediate]);
    if (is_atomic(in.code) || (in.code == op::load && kernel_.array_of(at).is_private()))
      support::mix(hash, own_to_item(at).bits);
    for (const id operand : in.operands()) {
      if (operand < construct) support::mix(hash, values_[operand].bits);
    }
  }
  for (id at = construct; at < shape_.end(construct); at = next_needed_[at + 1]) {
    if (kernel_[at].code == op::set) values_[kernel_[at].a] = {hash + kernel_[at].a, false};
  }
  return shape_.end(construct) + 1;
}

}  // namespace yoke::ir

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
      follows_values_(what != following::places),
      follows_members_(what == following::members),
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
  constexpr std::size_t more_for_members = 64;
  std::size_t steps_left = (256 + std::size_t{kernel_.size()} / 4) * (follows_members_ ? more_for_members : 1);
  phases_ = 0;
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
  // Members that read one shared element get one value.
  const array_info& array = kernel_.array_of(at);
  if (kernel_[at].code == op::load && array.of_team && !array.per_member) {
    hash = kernel_[at].immediate;
    support::mix(hash, item_[0], item_[1], item_[2], of(kernel_[at].a).bits);
  } else if (const std::optional<point> member = member_at(at)) {
    support::mix(hash, (*member)[0], (*member)[1], (*member)[2]);
  }
  return {hash, false};
}

std::optional<point> rehearsal::member_at(id at) const {
  return member_of(kernel_, shape_, at, [&](id counter) { return values_[counter].bits; });
}

// A phase's passes are independent, so any may be left out.
void rehearsal::step_member(id loop) {
  const auto extent = static_cast<std::uint64_t>(kernel_.members[kernel_[loop].member_dimension()]);
  std::uint64_t& member = values_[kernel_[loop].a].bits;
  if (member == 3) member = std::max(member, extent / 2);
  if (member == extent / 2 + 1 && extent > 2) member = std::max(member, extent - 2);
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
    case op::expecting:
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
    return fault{in, static_cast<std::int64_t>(of(index.b).bits), of(index.c).bits, item_, kernel_.rank, member_at(at)};
  if (!of(in.a).is_known) return std::nullopt;
  const auto element = static_cast<std::int64_t>(of(in.a).bits);
  if (element < 0 || element >= count_of(kernel_, bound_, in.immediate))
    return fault{in, element, {}, item_, kernel_.rank, member_at(at)};
  found.push_back({at, item_, element, in.code == op::store ? of(in.b).bits : 0, member_at(at), phases_});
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
    case op::loop_begin:
      values_[at] = {};
      if (in.is_member_loop() && shape_.phase_of(at) == none) ++phases_;
      break;
    case op::loop_test:
      if (follows_members_ && kernel_[around].is_member_loop())
        return of(in.a).bits != 0 ? at + 1 : shape_.end(around) + 1;
      if (!of(in.a).is_known || (of(in.a).bits != 0 && values_[around].bits++ == most_passes)) return skip(around);
      return of(in.a).bits != 0 ? at + 1 : shape_.end(around) + 1;
    case op::loop_end:
      if (follows_members_ && kernel_[around].is_member_loop()) step_member(around);
      return around + 1;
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

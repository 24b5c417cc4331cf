#include "tiles/rising_loops.hpp"

#include <algorithm>
#include <map>

#include "ir/builder.hpp"

namespace yoke::ir {
namespace {

/// Whether a result is a short formula of those before the loop.
bool is_invariant(const function& kernel, id loop, id at, int depth = 8) {
  if (at == none || at < loop) return true;
  const auto is_too = [&](id operand) { return is_invariant(kernel, loop, operand, depth - 1); };
  return depth > 0 && is_pure(kernel[at].code) && std::ranges::all_of(kernel[at].operands(), is_too);
}

/// For each alias set that the loop writes, and touches only at one element that each pass loads: that load.
std::vector<id> updated_elements(const function& kernel, const outline& shape, id loop) {
  std::map<std::uint32_t, std::vector<id>> accesses;
  for (id at = loop; at < shape.end(loop); ++at) {
    if (is_access(kernel[at].code)) accesses[kernel.array_of(at).alias].push_back(at);
  }
  std::vector<id> loads;
  for (const auto& [alias, all] : accesses) {
    const instruction& first = kernel[all.front()];
    const auto is_plain = [&](id at) {
      const instruction& in = kernel[at];
      return shape.parent(at) == loop && in.a == first.a && in.immediate == first.immediate &&
             (in.code == op::store || (in.code == op::load && in.b == none));
    };
    if (first.code == op::load && kernel[all.back()].code == op::store && !kernel.array_of(all.front()).is_private() &&
        std::ranges::all_of(all, is_plain) && is_invariant(kernel, loop, first.a))
      loads.push_back(all.front());
  }
  return loads;
}

}  // namespace

std::optional<rising_loop> as_rising_loop(const function& kernel, const outline& shape, id loop) {
  const instruction& test = kernel[kernel[shape.test(loop)].a];
  if (shape.breaks(loop) || shape.continues(loop) || shape.finishes(loop) || test.code != op::less ||
      kernel[test.a].code != op::get || test.a < loop || !is_invariant(kernel, loop, test.b))
    return std::nullopt;
  const id counter = kernel[test.a].a;
  for (id at = loop + 1; at < shape.middle(loop); ++at) {
    const instruction& in = kernel[at];
    if (at < shape.test(loop) ? !is_pure(in.code) && in.code != op::get : in.code == op::set && in.a == counter)
      return std::nullopt;
  }
  constexpr wide largest_step = 1 << 16;
  for (const auto& [variable, amount, subtracts] : inductions_of(kernel, shape, loop)) {
    if (variable != counter || subtracts || !kernel.is_constant(amount) || size_of(kernel[amount].type) < 4) continue;
    const wide step = number_of(kernel[amount].type, kernel[amount].immediate);
    if (step > 0 && step <= largest_step) return rising_loop{counter, test.b, static_cast<std::int64_t>(step)};
  }
  return std::nullopt;
}

// A loop that makes no pass must not touch the element.
function keep_in_variables(const function& kernel) {
  const outline shape(kernel);
  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  struct kept_element {
    instruction store;
    id variable;
    id is_touched;
  };
  std::map<std::pair<id, std::uint64_t>, kept_element> kept;  // By loop and array.
  const auto keep_elements_of = [&](id loop, const rising_loop& rising) {
    for (const id load : updated_elements(kernel, shape, loop)) {
      const id start = out.get(renamed[rising.counter]);
      const id runs = out.apply(op::less, start, out.copy_formula(kernel, rising.bound, loop, renamed));
      const instruction& in = kernel[load];
      const id index = out.copy_formula(kernel, in.a, loop, renamed);
      const id variable = out.variable(out.add({op::load, in.type, index, runs, none, in.immediate}));
      kept[{loop, in.immediate}] = {{op::store, in.type, index, none, none, in.immediate}, variable, runs};
    }
  };
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    if (in.code == op::loop_begin) {
      if (const std::optional<rising_loop> rising = as_rising_loop(kernel, shape, at)) keep_elements_of(at, *rising);
    }
    const auto element = is_access(in.code) ? kept.find({shape.parent(at), in.immediate}) : kept.end();
    if (element == kept.end()) {
      renamed[at] = out.copy(in, renamed);
    } else if (in.code == op::load) {
      renamed[at] = out.get(element->second.variable);
    } else {
      out.set(element->second.variable, renamed[in.b]);
    }
    for (auto& [place, own] : kept) {
      if (in.code != op::loop_end || place.first != shape.parent(at)) continue;
      own.store.b = out.get(own.variable);
      out.if_holds(own.is_touched, [&out, store = own.store] { out.add(store); });
    }
  }
  return out.finish();
}

}  // namespace yoke::ir

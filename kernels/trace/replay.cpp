#include <algorithm>

#include "trace/adoption.hpp"
#include "trace/recorder.hpp"

namespace yoke::ir {

detail::operand record_argument(std::int64_t value) {
  return current_recorder().append_value(op::argument, scalar::i64, static_cast<std::uint64_t>(value));
}

void record_users_item(detail::operand position) {
  recorder& r = current_recorder();
  r.append({.code = op::item, .type = scalar::i64, .a = position.trace == 0 ? none : r.use(position)});
}

std::vector<id*> inputs_of(node& n) {
  if (n.code <= op::argument || n.code == op::clear || n.code == op::array_size || n.code >= op::team) return {};
  if (n.code == op::element) return {&n.b};
  if (n.code == op::lookup) return {&n.a};
  std::vector<id*> inputs{&n.a, &n.b, &n.c};
  std::erase_if(inputs, [](const id* input) { return *input == none; });
  return inputs;
}

void adopt_inputs(const trace& callee) {
  recorder& r = current_recorder();
  r.adoptions.push_back({&callee, static_cast<id>(r.out.values.size()), static_cast<id>(r.out.arrays.size())});
  r.out.values.insert(r.out.values.end(), callee.values.begin(), callee.values.end());
  std::ranges::remove_copy_if(callee.arrays, std::back_inserter(r.out.arrays), is_private);
}

detail::operand replay(const trace& callee, std::span<const detail::operand> arguments) {
  recorder& r = current_recorder();
  std::vector<id> given;
  given.reserve(arguments.size());
  for (const detail::operand& argument : arguments) given.push_back(r.use(argument));
  std::vector<id> slots;
  slots.reserve(callee.arrays.size());
  const auto adopted = std::ranges::find(r.adoptions, &callee, &recorder::adoption::callee);
  const bool is_adopted = adopted != r.adoptions.end();
  for (id next = is_adopted ? adopted->first_array : none; const detail::memory& array : callee.arrays) {
    if (is_private(array)) {
      slots.push_back(r.append_array(array).slot);
    } else {
      slots.push_back(is_adopted ? next++ : detail::record_array(array).slot);
    }
  }

  const auto extend = [](auto& own, const auto& more) {
    own.insert(own.end(), more.begin(), more.end());
    return static_cast<id>(own.size() - more.size());
  };
  const id first_site = extend(r.out.sites, callee.sites);
  const id first_table = extend(r.out.tables, callee.tables);
  extend(r.out.owners, callee.owners);
  const auto first_node = static_cast<id>(r.out.nodes.size());
  const auto moved = [&](id at) { return at == none ? none : first_node + at; };

  detail::operand last;
  for (node n : callee.nodes) {
    if (n.code == op::argument && n.a >= given.size()) n.code = op::constant;
    switch (n.code) {
      case op::constant:
        if (!is_adopted) r.out.values.push_back(callee.values[n.a]);
        n.a = is_adopted ? adopted->first_value + n.a : static_cast<id>(r.out.values.size() - 1);
        break;
      case op::argument: n = {.code = op::cast, .type = n.type, .a = given[n.a]}; break;
      case op::element: n = {n.code, n.type, 0, slots[n.a], moved(n.b), first_site + n.c}; break;
      case op::clear:
      case op::array_size: n.a = slots[n.a]; break;
      case op::assertion: n = {n.code, n.type, 0, slots[n.a], first_site + n.b}; break;
      case op::coordinate: break;
      case op::lookup: n = {n.code, n.type, 0, moved(n.a), first_table + n.b}; break;
      default: n = {n.code, n.type, 0, moved(n.a), moved(n.b), moved(n.c)};
    }
    last = r.append(n);
  }
  return last;
}

}  // namespace yoke::ir

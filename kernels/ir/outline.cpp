#include "ir/outline.hpp"

#include <algorithm>
#include <map>

namespace yoke::ir {

outline::outline(const function& kernel) : entries_(kernel.size()) {
  id open = none;
  id loop = none;
  for (id at = 0; at < kernel.size(); ++at) {
    entries_[at].parent = open;
    entries_[at].loop = loop;
    if (loop != none)
      entries_[at].phase = phase_of(loop) == none && kernel[loop].is_member_loop() ? loop : phase_of(loop);
    switch (const op code = kernel[at].code) {
      case op::loop_begin: loop = at; [[fallthrough]];
      case op::if_begin: open = at; break;
      case op::else_begin:
      case op::loop_next: entries_[open].middle = at; break;
      case op::loop_test: entries_[open].test = at; break;
      case op::if_end:
      case op::loop_end:
        entries_[open].end = at;
        loop = entries_[open].loop;
        open = entries_[open].parent;
        break;
      case op::break_loop:
      case op::continue_loop:
        for (id around = open; around != parent(loop); around = parent(around)) {
          (code == op::break_loop ? entries_[around].breaks : entries_[around].continues) = true;
        }
        break;
      case op::finish:
        for (id around = open; around != none; around = parent(around)) entries_[around].finishes = true;
        break;
      default: break;
    }
  }
}

std::vector<induction> inductions_of(const function& kernel, const outline& shape, id loop) {
  std::vector<bool> changes(shape.end(loop) - loop);
  const auto invariant = [&](id at) { return at == none || at < loop || !changes[at - loop]; };
  std::map<id, id> only_set;
  for (id at = loop; at < shape.end(loop); ++at) {
    const instruction& in = kernel[at];
    changes[at - loop] = !is_pure(in.code) || !invariant(in.a) || !invariant(in.b) || !invariant(in.c);
    if (in.code == op::set && in.a < loop && !only_set.emplace(in.a, at).second) only_set[in.a] = none;
  }

  std::vector<induction> found;
  for (const auto& [variable, set] : only_set) {
    if (set == none || shape.parent(set) != loop || !is_integer(kernel[variable].type)) continue;
    if (shape.continues(loop) && set < shape.middle(loop)) continue;
    const auto reads_it = [&, v = variable](id at) {
      return at > loop && kernel[at].code == op::get && kernel[at].a == v;
    };
    const instruction& next = kernel[kernel[set].b];
    if ((next.code == op::add || next.code == op::subtract) && reads_it(next.a) && invariant(next.b)) {
      found.push_back({variable, next.b, next.code == op::subtract});
    } else if (next.code == op::add && reads_it(next.b) && invariant(next.a)) {
      found.push_back({variable, next.a, false});
    }
  }
  return found;
}

}  // namespace yoke::ir

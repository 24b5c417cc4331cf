#include <map>

#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// Indices are short formulas, and comparing longer ones could take exponential time.
constexpr int deepest_index = 6;

/// The store that a branch's side ends with, apart from arithmetic and assignments.
id last_store(const function& kernel, id marker) {
  id at = marker - 1;
  while (kernel[at].code < op::store && kernel[at].code != op::load) --at;
  return kernel[at].code == op::store ? at : none;
}

/// Whether two results on the two sides of a branch are one formula of values from before it.
bool same_formula(const function& kernel, id a, id b, int depth) {
  if (a == b) return true;
  if (a == none || b == none || depth == 0) return false;
  const instruction& x = kernel[a];
  const instruction& y = kernel[b];
  return is_pure(x.code) && x.code == y.code && x.type == y.type && x.immediate == y.immediate &&
         same_formula(kernel, x.a, y.a, depth - 1) && same_formula(kernel, x.b, y.b, depth - 1) &&
         same_formula(kernel, x.c, y.c, depth - 1);
}

/// Merges one pair of stores in each branch that has one. Empty if none has.
std::optional<function> merge_once(const function& kernel) {
  const outline shape(kernel);
  std::map<id, id> store_of;  // For each such branch, that of its first side.
  std::vector<bool> merged(kernel.size());
  for (id at = 0; at < kernel.size(); ++at) {
    if (kernel[at].code != op::if_begin) continue;
    const id first = last_store(kernel, shape.middle(at));
    const id second = last_store(kernel, shape.end(at));
    if (first == none || second == none || kernel[first].immediate != kernel[second].immediate ||
        !same_formula(kernel, kernel[first].a, kernel[second].a, deepest_index))
      continue;
    store_of[at] = first;
    merged[first] = merged[second] = true;
  }
  if (store_of.empty()) return std::nullopt;

  builder out(kernel);
  std::vector<id> renamed(kernel.size(), none);
  std::map<id, id> value_of;
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const id branch = shape.parent(at);
    if (store_of.contains(at)) {
      const scalar type = kernel[store_of[at]].type;
      value_of[at] = out.add({op::variable, type, out.constant(type, 0)});
    }
    renamed[at] = merged[at] ? out.add({op::set, in.type, value_of[branch], renamed[in.b]}) : out.copy(in, renamed);
    if (in.code != op::if_end || !store_of.contains(branch)) continue;
    instruction store = kernel[store_of[branch]];
    store.a = out.copy_formula(kernel, store.a, branch, renamed);
    store.b = out.add({op::get, store.type, value_of[branch]});
    out.add(store);
  }
  return out.finish();
}

}  // namespace

function merge_stores(function kernel) {
  // Each round takes one more store of a side, or one more link of an else-if chain.
  constexpr int most_rounds = 16;
  for (int round = 0; round < most_rounds; ++round) {
    std::optional<function> merged = merge_once(kernel);
    if (!merged) break;
    kernel = std::move(*merged);
  }
  return kernel;
}

}  // namespace yoke::ir

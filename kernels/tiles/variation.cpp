#include "tiles/variation.hpp"

namespace yoke::ir {

tile_variation find_variation(const function& kernel, const outline& shape) {
  const std::vector<bool> written = written_arrays(kernel);
  tile_variation found{std::vector<variation>(kernel.size()), std::vector<bool>(kernel.size())};
  for (bool changed = true; changed;) {
    changed = false;
    const auto raise = [&](id at, variation more) {
      changed = changed || (more & ~found.of[at]) != 0;
      found.of[at] |= more;
    };
    const auto part = [&](id construct) {
      changed = changed || !found.is_apart[construct];
      found.is_apart[construct] = true;
    };
    for (id at = 0; at < kernel.size(); ++at) {
      const instruction& in = kernel[at];
      for (const id operand : in.operands()) raise(at, operand == none ? 0 : found.of[operand]);
      if (in.code == op::index && in.immediate != 0) raise(at, in.immediate == row_dimension ? by_row : by_column);
      const bool is_own = is_access(in.code) && (written[in.immediate] || kernel.array_of(at).is_private());
      if (is_own || (shape.parent(at) != none && found.is_apart[shape.parent(at)])) raise(at, by_history);

      if (in.code == op::set) raise(in.a, found.of[at]);
      if (in.code == op::loop_test && found.of[at] != 0) part(shape.parent(at));
      const bool opens = in.code == op::if_begin || in.code == op::loop_begin;
      if (opens && (found.of[at] != 0 || shape.breaks(at) || shape.continues(at))) part(at);
    }
  }
  return found;
}

}  // namespace yoke::ir

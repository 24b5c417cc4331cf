#include "ir/builder.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"

namespace yoke::ir {
namespace {

/// Which results and variables depend on an index.
std::vector<bool> dependents_of(const function& kernel, unsigned dimension) {
  std::vector<bool> depends(kernel.size());
  for (bool changed = true; changed;) {
    changed = false;
    for (id at = 0; at < kernel.size(); ++at) {
      const instruction& in = kernel[at];
      bool now = in.code == op::index && in.immediate == dimension;
      for (const id operand : in.operands()) now = now || (operand != none && depends[operand]);
      if (!now || depends[at]) continue;
      depends[at] = changed = true;
      if (in.code == op::set) depends[in.a] = true;
    }
  }
  return depends;
}

}  // namespace

std::optional<function> jam_rows(const function& kernel, unsigned rows) {
  if (kernel.rank == 1 || kernel.has_teams() || private_bytes(kernel) != 0) return std::nullopt;
  const outline shape(kernel);
  const std::vector<bool> on_row = dependents_of(kernel, row_dimension);
  const std::vector<bool> on_column = dependents_of(kernel, column_dimension);
  bool shares_a_load = false;
  for (id at = 0; at < kernel.size(); ++at) {
    // Each row must make its own update, even where all make the same one.
    if (is_atomic(kernel[at].code) || (is_control(kernel[at].code) && on_row[at])) return std::nullopt;
    shares_a_load |= kernel[at].code == op::load && shape.loop_of(at) != none && on_column[at] && !on_row[at];
  }
  if (!shares_a_load) return std::nullopt;

  builder out(kernel);
  std::vector<std::vector<id>> renamed(rows, std::vector<id>(kernel.size(), none));
  for (id at = 0; at < kernel.size(); ++at) {
    for (unsigned row = 0; row < rows; ++row) {
      id& copy = renamed[row][at];
      copy = row == 0 || on_row[at] ? out.copy(kernel[at], renamed[row]) : renamed[0][at];
      if (kernel[at].code == op::index && on_row[at]) copy = out.apply(op::add, copy, out.constant(scalar::i64, row));
    }
  }
  return out.finish();
}

}  // namespace yoke::ir

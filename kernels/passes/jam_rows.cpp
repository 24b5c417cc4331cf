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

/// Whether items that differ only in one index can take each instruction together.
bool can_keep_in_step(const function& kernel, const std::vector<bool>& differs) {
  if (kernel.rank == 1 || kernel.has_teams() || private_bytes(kernel) != 0) return false;
  for (id at = 0; at < kernel.size(); ++at) {
    // Each item must make its own update, even where all make the same one.
    if (is_atomic(kernel[at].code) || (is_control(kernel[at].code) && differs[at])) return false;
  }
  return true;
}

/// Each instruction that `differs` is there for each of the items. `index_of(out, dimension, item)` gives its indices.
template <class IndexOf>
function in_step(const function& kernel, const std::vector<bool>& differs, unsigned items, const IndexOf& index_of) {
  builder out(kernel);
  std::vector<std::vector<id>> renamed(items, std::vector<id>(kernel.size(), none));
  for (id at = 0; at < kernel.size(); ++at) {
    for (unsigned item = 0; item < items; ++item) {
      if (kernel[at].code == op::index) {
        renamed[item][at] = index_of(out, kernel[at].immediate, item);
      } else {
        renamed[item][at] = item == 0 || differs[at] ? out.copy(kernel[at], renamed[item]) : renamed[0][at];
      }
    }
  }
  return out.finish();
}

id index_in(builder& out, std::uint64_t dimension) {
  return out.add({.code = op::index, .type = scalar::i64, .immediate = dimension});
}

}  // namespace

std::optional<function> jam_rows(const function& kernel, unsigned rows) {
  const std::vector<bool> on_row = dependents_of(kernel, row_dimension);
  if (!can_keep_in_step(kernel, on_row)) return std::nullopt;
  const outline shape(kernel);
  const std::vector<bool> on_column = dependents_of(kernel, column_dimension);
  bool shares_a_load = false;
  for (id at = 0; at < kernel.size(); ++at)
    shares_a_load |= kernel[at].code == op::load && shape.loop_of(at) != none && on_column[at] && !on_row[at];
  if (!shares_a_load) return std::nullopt;
  return in_step(kernel, on_row, rows, [](builder& out, std::uint64_t dimension, unsigned row) {
    return out.apply(op::add, index_in(out, dimension),
                     out.constant(scalar::i64, dimension == row_dimension ? row : 0));
  });
}

std::optional<function> jam_columns(const function& kernel, support::interval columns) {
  const std::vector<bool> on_column = dependents_of(kernel, column_dimension);
  if (!can_keep_in_step(kernel, on_column)) return std::nullopt;
  const auto index_of = [&](builder& out, std::uint64_t dimension, unsigned column) {
    if (dimension != column_dimension) return index_in(out, dimension + 1);
    return out.constant(scalar::i64, static_cast<std::uint64_t>(columns.first + column));
  };
  function jammed = in_step(kernel, on_column, static_cast<unsigned>(columns.size()), index_of);
  --jammed.rank;
  return jammed;
}

}  // namespace yoke::ir

#include "analysis/joined_rows.hpp"

#include <optional>

#include "ir/evaluate.hpp"

namespace yoke::ir {
namespace {

/// What becomes of an integer when an item is replaced by another at a fixed distance.
struct movement {
  std::uint64_t step = 0;  ///< What is added to it, modulo the size of its type.
  /// Its bits, if it is the same for all items.
  std::optional<std::uint64_t> fixed{};
};

/// For an instruction with an integer result. Nothing if that does not change by a known step.
std::optional<std::uint64_t> step_of(const function& kernel, const instruction& in, const movement& a,
                                     const movement& b) {
  switch (in.code) {
    case op::add: return a.step + b.step;
    case op::subtract: return a.step - b.step;
    case op::negate: return 0 - a.step;
    case op::column: return a.step;
    case op::cast: return size_of(in.type) <= size_of(kernel[in.a].type) ? std::optional(a.step) : std::nullopt;
    case op::multiply:
      if (a.fixed) return *a.fixed * b.step;
      return b.fixed ? std::optional(a.step * *b.fixed) : std::nullopt;
    case op::shift_left: return b.fixed ? std::optional(a.step << (*b.fixed & (bits_of(in.type) - 1))) : std::nullopt;
    default: return std::nullopt;
  }
}

/// Whether every item does the same as the one at that distance from it.
bool repeats_at(const function& kernel, std::span<const std::uint64_t> values, const point& distance) {
  std::vector<movement> all(kernel.size());
  const movement absent{0, 0};
  for (id at = 0; at < kernel.size(); ++at) {
    const instruction& in = kernel[at];
    const movement& a = in.a == none ? absent : all[in.a];
    const movement& b = in.b == none ? absent : all[in.b];
    const movement& c = in.c == none ? absent : all[in.c];
    const bool is_arithmetic = is_pure(in.code) && is_integer(in.type);
    if (is_arithmetic && in.code == op::index) {
      all[at].step = static_cast<std::uint64_t>(distance[in.immediate]);
    } else if (is_arithmetic && in.a == none) {
      all[at].fixed = in.code == op::constant ? in.immediate : values[in.immediate];
    } else if (is_arithmetic && in.code != op::lookup && a.fixed && b.fixed && c.fixed) {
      all[at].fixed = evaluate(in.code, in.type, kernel[in.a].type, *a.fixed, *b.fixed, *c.fixed);
    } else if (a.step != 0 || b.step != 0 || c.step != 0) {
      const std::optional<std::uint64_t> step = is_arithmetic ? step_of(kernel, in, a, b) : std::nullopt;
      if (!step) return false;
      all[at].step = wrap(in.type, *step);
    }
  }
  return true;
}

}  // namespace

box with_rows_joined(const function& kernel, std::span<const std::uint64_t> values, box items) {
  if (kernel.has_teams() || items.items() == 0) return items;
  unsigned inner = column_dimension;
  for (unsigned outer = inner; outer-- > 0;) {
    if (items.extent(outer) == 1) continue;
    // The item after a row's last must stand for the first of the next row.
    point distance{};
    distance[inner] = items.extent(inner);
    distance[outer] = -1;
    std::int64_t last = 0;
    if (!__builtin_add_overflow(items.first[inner], items.extent(inner) * items.extent(outer), &last) &&
        repeats_at(kernel, values, distance)) {
      items.last[inner] = last;
      items.last[outer] = items.first[outer] + 1;
    } else {
      inner = outer;
    }
  }
  return items;
}

}  // namespace yoke::ir

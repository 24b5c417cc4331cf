// Values, and the cells that they come from. Ranges are in ranges.cpp.

#include "calc/tracer.hpp"

namespace calc {

using form = expression::form;

i64 tracer::row_of(row_rule rule) const { return rule.slope == 0 ? i64(rule.offset) : row_ * rule.slope + rule.offset; }

value tracer::load(const reference& range, std::int64_t across, const i64& row) const {
  const std::span<const column> found = book_.columns_of(range.sheet, range.column + across, 1);
  const row_span reach = range.reach(rows_);
  if (found.empty() || reach.first >= std::ssize(found[0].cells)) return value::constant(empty);
  const yoke::view<const cell> cells(found[0].cells);
  const std::int64_t height = std::ssize(found[0].cells);
  return value::unpack(reach.last <= height ? i64(cells[row]) : select(row < height, cells[row], empty),
                       found[0].kinds_in(reach));
}

value tracer::load_across(const reference& range, const i64& across, const i64& row) const {
  const std::span<const column> found = book_.columns_of(range.sheet, range.column, range.width);
  if (found.empty()) return value::constant(empty);
  kinds may = std::ssize(found) < range.width ? may_be::empty : 0;
  std::vector<std::int64_t> offsets{0};
  for (const column& each : found) {
    may |= each.kinds_in(range.reach(rows_));
    offsets.push_back(offsets.back() + std::ssize(each.cells));
  }
  if (offsets.back() == 0) return value::constant(empty);
  offsets.resize(static_cast<std::size_t>(range.width) + 1, offsets.back());
  const yoke::table<std::int64_t> starts(offsets);
  const yoke::view<const cell> cells(found[0].cells.data(), offsets.back());
  const i64 at = starts[across] + row;
  return value::unpack(select(at < starts[across + 1], cells[at], empty), may);
}

value tracer::cell_of(const expression& range) {
  const reference& target = range.target;
  if (place_ != nullptr) {
    const i64 row = origin_of(target, place_->from_anchor) + place_->down;
    return place_->known_across ? load(target, *place_->known_across, row) : load_across(target, place_->across, row);
  }
  // Where one value is needed, a range stands for its only cell, or for the one in the formula's row.
  const i64 top = origin_of(target, false);
  const i64 height = height_of(target);
  const boolean meets = height == 1 || (row_ >= top && row_ < top + height);
  return choose(meets, load(target, 0, clamp(row_, top, top + height - 1)), value::constant(error::wrong_type));
}

value tracer::trace(const expression& node) {
  if (node.is == form::constant) return node.constant == empty ? value::finite(0.0) : value::constant(node.constant);
  if (node.is == form::single) return load(node.target, 0, row_of(node.target.from));
  if (node.is == form::range) return cell_of(node);
  // A function of ranges walks its own.
  const place* outer = std::exchange(place_, node.callee->takes == reads::values ? place_ : nullptr);
  call arguments(*this, node);
  const value result = arguments.conclude(node.callee->body(arguments));
  place_ = outer;
  if (!result.is_from_boolean || !book_.follows_excel) return result;
  return {0.0, select(result.is_number(), select(result.number != 0, true_cell, false_cell), result.tag),
          result.may | may_be::truth};
}

}  // namespace calc

// Values, and the cells that they come from. Ranges are in areas.cpp and ranges.cpp.

#include "calc/tracer.hpp"

namespace calc {
namespace {

using form = expression::form;

}  // namespace

const range_index* preparations::index_of(const expression& member) const {
  const auto found = indexes.find(&member);
  return found == indexes.end() ? nullptr : found->second.index.get();
}

void preparations::forget(const expression& part) {
  criteria.erase(&part);
  shortcuts.erase(&part);
  indexes.erase(&part);
}

i64 tracer::row_of(row_rule rule) const { return rule.slope == 0 ? i64(rule.offset) : row_ * rule.slope + rule.offset; }

value tracer::load(const reference& range, std::int64_t across, const i64& row) const {
  const std::span<const column> all = columns_in(book_, range);
  const std::span found = all.subspan(std::min(static_cast<std::size_t>(across), all.size()));
  const row_span reach = range.reach(rows_);
  if (found.empty() || reach.first >= std::ssize(found[0].cells)) return value::constant(empty);
  const yoke::view<const cell> cells(found[0].cells);
  const std::int64_t height = std::ssize(found[0].cells);
  return value::unpack(reach.last <= height ? i64(cells[row]) : select(row < height, cells[row], empty),
                       found[0].kinds_in(reach));
}

value tracer::load_across(const reference& range, const i64& across, const i64& row) const {
  if (range.width == 1) return load(range, 0, row);
  const std::span<const column> found = columns_in(book_, range);
  if (found.empty()) return value::constant(empty);
  kinds may = std::ssize(found) < range.width ? may_be::empty : 0;
  std::vector<std::int64_t> offsets{0};
  for (const column& each : found) {
    may |= each.kinds_in(range.reach(rows_));
    offsets.push_back(offsets.back() + std::ssize(each.cells));
  }
  if (offsets.back() == 0) return value::constant(empty);
  offsets.push_back(offsets.back());
  const yoke::table<std::int64_t> starts(offsets);
  const yoke::view<const cell> cells(found[0].cells.data(), offsets.back());
  const i64 known = std::ssize(found) < range.width ? min(across, std::ssize(found)) : across;
  const i64 at = starts[known] + row;
  return value::unpack(select(at < starts[known + 1], cells[at], empty), may);
}

value tracer::cell_of(const expression& range) {
  const reference& target = range.target;
  if (place_ == nullptr) return one_cell_of(target, area_of(range));
  const auto [row, column] = position_in(range);
  if (place_->known_across && !range.is_window()) return load(target, *place_->known_across, row);
  return load_across(target, column - target.column, row);
}

value tracer::trace_call(const expression& node, const std::function<value(call&)>& body) {
  call arguments(*this, node);
  known_areas known{areas_};
  for (const operand_set& operands : operands_of(node)) {
    for (const expression* range : operands.ranges) {
      if (range->is_window()) arguments.pass_on(known.areas.emplace(range, area_of(*range)).first->second.fault);
    }
  }
  areas_ = &known;
  value result = arguments.conclude(body(arguments));
  areas_ = known.outer;
  return result;
}

value tracer::trace(const expression& node) {
  if (node.is == form::constant) return node.constant == empty ? value::finite(0.0) : value::constant(node.constant);
  if (node.is == form::single) return load(node.target, 0, row_of(node.target.from));
  if (node.is == form::range) return cell_of(node);
  value result = trace_call(node, node.callee->body);
  if (!result.is_from_boolean || !book_.follows_excel) return result;
  return {0.0, select(result.is_number(), select(result.number != 0, true_cell, false_cell), result.tag),
          result.may | may_be::truth};
}

}  // namespace calc

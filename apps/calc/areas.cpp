// Where ranges lie, also those that INDEX picks while the kernel runs.

#include "calc/tracer.hpp"

namespace calc {

area tracer::area_of(const expression& range) {
  const reference& target = range.target;
  if (!range.is_window()) return {origin_of(target, false), target.column, height_of(target), target.width};
  for (const known_areas* scope = areas_; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->areas.find(&range); found != scope->areas.end()) return found->second;
  }
  const place* outer = std::exchange(place_, nullptr);
  area found;
  if (range.arguments.size() == 1) {
    const value outcome = trace_call(range.arguments[0], [&](call& index) {
      found = part_picked_by(index);
      return value::finite(0.0);
    });
    found.fault = outcome.tag;
  } else {
    const area a = area_of(range.arguments[0]);
    const area b = area_of(range.arguments[1]);
    found.top = min(a.top, b.top);
    found.left = min(a.left, b.left);
    found.height = max(a.top + a.height, b.top + b.height) - found.top;
    found.width = max(a.left + a.width, b.left + b.width) - found.left;
    found.fault = select(a.fault != 0, a.fault, b.fault);
  }
  place_ = outer;
  return found;
}

area tracer::part_picked_by(call& index) {
  const area table = area_of(index.argument(0));
  const f64 first = trunc(snapped(index.number(1)));
  const f64 second = trunc(snapped(index.number(2, 0)));
  // A lone position counts along a table that is one row.
  const boolean is_across = index.count() == 2 ? table.height == 1 : boolean(false);
  const i64 row = yoke::cast<std::int64_t>(select(is_across, 0.0, first));
  const i64 column = yoke::cast<std::int64_t>(select(is_across, first, second));
  index.fail_if(row < 0 || column < 0, index.follows_excel() ? error::wrong_type : error::invalid_argument);
  index.fail_if(row > table.height || column > table.width,
                index.follows_excel() ? error::reference : error::invalid_argument);
  return {table.top + clamp(row, 1, table.height) - 1, table.left + clamp(column, 1, table.width) - 1,
          select(row == 0, table.height, 1), select(column == 0, table.width, 1)};
}

value tracer::one_cell_of(const reference& range, const area& part) const {
  const boolean meets = part.width == 1 && (part.height == 1 || (row_ >= part.top && row_ < part.top + part.height));
  const value content = load_across(range, part.left - range.column, clamp(row_, part.top, part.top + part.height - 1));
  return choose(meets && part.fault == 0, content,
                {0.0, select(part.fault == 0, error::wrong_type, part.fault), may_be::error});
}

std::pair<i64, i64> tracer::position_in(const expression& range) {
  if (place_ == nullptr || range.is != expression::form::range) {
    const area whole = area_of(range);
    return {whole.top, whole.left};
  }
  if (!range.is_window())
    return {origin_of(range.target, place_->from_anchor) + place_->down, place_->across + range.target.column};
  const area part = area_of(range);
  return {part.top + place_->down, part.left + place_->across};
}

value tracer::cell_in(const expression& member, const i64& down, const i64& across) {
  const place at{down, false, across, {}};
  const place* outer = std::exchange(place_, &at);
  const value content = trace(member);
  place_ = outer;
  return content;
}

}  // namespace calc

// The tracer's walks over ranges.

#include "calc/tracer.hpp"

namespace calc {
namespace {

/// Up to this many columns, each has its own code and its own array.
constexpr std::int64_t widest_unrolled = 8;
/// Up to this many rows past the data's end, a walk just goes on.
constexpr std::int64_t most_empty_rows = 64;

}  // namespace

summary::summary(const fold& of) : rule(&of), state(of.start.begin(), of.start.end()) {}

summary::summary(const fold& of, yoke::view<const std::int64_t> array, const i64& at) : summary(of) {
  const i64 start = at * static_cast<std::int64_t>(words(of));
  error = array[start];
  for (std::int64_t k = 0; f64 & slot : state) slot = yoke::bit_cast<double>(array[start + ++k]);
}

void summary::store(yoke::view<std::int64_t> array, const i64& at) const {
  const i64 start = at * static_cast<std::int64_t>(words(*rule));
  array[start] = error;
  for (std::int64_t k = 0; const f64& slot : state) array[start + ++k] = yoke::bit_cast<std::int64_t>(slot);
}

void summary::merge(const summary& other) {
  rule->merge(state, other.state);
  error = min(error, other.error);
}

i64 tracer::origin_of(const reference& range, bool from_anchor) const {
  if (from_anchor) return row_of(anchor_of(range));
  for (const auto& [top, bottom] : {std::pair(range.from, range.to), std::pair(range.to, range.from)}) {
    if ((bottom - top).at(rows_.first) >= 0 && (bottom - top).at(rows_.last - 1) >= 0) return row_of(top);
  }
  return min(row_of(range.from), row_of(range.to));
}

i64 tracer::height_of(const reference& range) const {
  const row_rule span = range.to - range.from;
  return span.slope == 0 ? i64(std::abs(span.offset) + 1) : abs(row_of(span)) + 1;
}

boolean tracer::have_one_shape(const operand_set& operands) {
  boolean fits = true;
  for (const expression* range : operands.ranges) {
    const reference& first = operands.ranges[0]->target;
    if (range->target.width != (operands.has_lone_value ? 1 : first.width)) return false;
    fits = fits && height_of(range->target) == (operands.has_lone_value ? i64(1) : height_of(first));
  }
  return fits;
}

std::vector<std::int64_t> heights_to_stop_at(const book& within, const fold* rule, const operand_set& operands,
                                             row_span rows) {
  if (rule != nullptr && !rule->counts_empty_cells && !std::ranges::all_of(operands.members, &expression::is_reference))
    return {};
  std::vector<std::int64_t> heights;
  for (const expression* range : operands.ranges) {
    const reference& target = range->target;
    std::int64_t& height = heights.emplace_back();
    for (const column& each : within.columns_of(target.sheet, target.column, target.width))
      height = std::max(height, std::ssize(each.cells));
    if (target.reach(rows).last <= height + most_empty_rows) return {};
  }
  return heights;
}

std::optional<i64> tracer::end_of_data(const fold* rule, const operand_set& operands, bool from_anchor) {
  const std::vector<std::int64_t> heights = heights_to_stop_at(book_, rule, operands, rows_);
  if (heights.empty()) return std::nullopt;
  i64 end = 1;
  for (std::size_t k = 0; k < heights.size(); ++k)
    end = max(end, heights[k] - origin_of(operands.ranges[k]->target, from_anchor));
  return end;
}

void tracer::walk(const operand_set& operands, bool from_anchor, const i64& first, const i64& step, const i64& count,
                  const visitor& visit) {
  const auto visit_at = [&](const place& at) {
    const place* outer = std::exchange(place_, &at);
    std::vector<value> cells;
    cells.reserve(operands.members.size());
    for (const expression* member : operands.members) cells.push_back(trace(*member));
    place_ = outer;
    visit(cells, at);
  };
  std::int64_t width = most_columns;
  for (const expression* range : operands.ranges) width = std::min(width, range->target.width);
  yoke::for_(0, count, [&](const i64& pass) {
    const i64 down = first + step * pass;
    if (width > widest_unrolled)
      return yoke::for_(0, width, [&](const i64& across) { visit_at({down, from_anchor, across, {}}); });
    for (std::int64_t across = 0; across < width; ++across) visit_at({down, from_anchor, across, across});
  });
}

void tracer::for_each_cell(const operand_set& list, const std::function<void(const value&)>& visit) {
  if (list.ranges.empty()) {
    const value lone = trace(*list.members[0]);
    return visit(list.members[0]->is_reference() ? lone : lone.without_truths());
  }
  const i64 height = height_of(list.ranges[0]->target);
  const std::optional<i64> end = end_of_data(nullptr, list, false);
  walk(list, false, 0, 1, end ? min(height, *end) : height,
       [&](std::span<const value> cells, const place& /*at*/) { visit(cells[0]); });
}

summary tracer::fold_rows(const function& callee, const operand_set& operands, bool from_anchor, const i64& first,
                          const i64& step, const i64& count) {
  summary result(*callee.folds);
  std::optional<criterion> test;
  if (const expression* given = operands.criterion)
    test.emplace(prepared_.criteria.at(given), trace(is_joined(*given) ? given->arguments[1] : *given));
  const auto add = [&](std::span<const value> cells, const i64& position) {
    std::vector<value> taken(cells.begin(), cells.end());
    if (test) {
      const value met = callee.most == 2 ? value::finite(1.0) : cells.back();
      taken.clear();
      taken.push_back(choose(test->is_met_by(cells[0]), met, value::constant(empty)));
    }
    callee.folds->add(result.state, taken);
    // As in Calc, the leftmost error comes first, then the highest, and then that of the last array.
    for (auto later = std::ssize(taken); const value& each : taken) {
      const i64 key = (position * std::ssize(taken) + --later) * error::count + (each.tag - first_error);
      if (callee.folds->passes_errors && (each.may & may_be::error) != 0)
        result.error = min(result.error, select(each.is_error(), key, summary::no_error));
    }
  };
  if (operands.ranges.empty()) {
    std::vector<value> cells;
    cells.reserve(operands.members.size());
    for (const expression* member : operands.members) cells.push_back(trace(*member));
    add(cells, 0);
  } else {
    walk(operands, from_anchor, first, step, count,
         [&](std::span<const value> cells, const place& at) { add(cells, (at.across * 8 + 4) * most_rows + at.down); });
  }
  return result;
}

summary tracer::summarise_from_anchor(const function& callee, const operand_set& operands, const i64& first,
                                      const i64& step, const i64& count) {
  return fold_rows(callee, operands, true, first, step, count);
}

summary tracer::fold_by_shortcut(const function& callee, const operand_set& operands, shortcut& known, const i64& first,
                                 const i64& last) {
  const fold& rule = *callee.folds;
  if (!known.remembered.empty()) {
    const yoke::view<std::int64_t> array(known.remembered.data(), known.remembered.size());
    i64& known_first = array[summary::words(rule)];
    i64& known_last = array[summary::words(rule) + 1];
    yoke::if_(known_first < first || known_last > last || known_first == known_last, [&] {
      summary(rule).store(array, 0);
      known_first = known_last = first;
    });
    summary result(rule, array, 0);
    result.merge(fold_rows(callee, operands, true, first, 1, known_first - first));
    result.merge(fold_rows(callee, operands, true, known_last, 1, last - known_last));
    result.store(array, 0);
    known_first = first;
    known_last = last;
    return result;
  }
  // The rest of the rows are walked from the moving end, so that neighbouring items read neighbouring cells.
  const i64 blocks = (last - first) / shortcut::block;
  const i64 rest = (last - first) % shortcut::block;
  const row_rule span = span_of(operands.ranges[0]->target);
  const bool goes_up = std::min(span.at(rows_.first), span.at(rows_.last - 1)) < 0;
  const bool goes_down = std::max(span.at(rows_.first), span.at(rows_.last - 1)) > 0;
  const boolean is_up = goes_up && goes_down ? first < 0 : boolean(goes_up);
  summary result(rule);
  for (const bool upwards : {true, false}) {
    if (upwards ? !goes_up : !goes_down) continue;
    const std::vector<std::int64_t>& whole = known.summaries[upwards ? 0 : 1];
    const boolean applies = is_up == upwards;
    result.merge(summary(rule, {whole.data(), whole.size()}, select(applies, blocks, 0)));
    result.merge(
        fold_rows(callee, operands, true, upwards ? first : last - 1, upwards ? 1 : -1, select(applies, rest, 0)));
  }
  return result;
}

summary tracer::summarise(const function& callee, const operand_set& operands, const boolean& fits) {
  if (operands.ranges.empty()) return fold_rows(callee, operands, false, 0, 1, 1);
  const reference& shape = operands.ranges[0]->target;
  const auto known = prepared_.shortcuts.find(operands.members[0]);
  const bool from_anchor = known != prepared_.shortcuts.end();
  const i64 first = from_anchor ? min(row_of(span_of(shape)), 0) : i64(0);
  const i64 last = from_anchor ? max(row_of(span_of(shape)), 0) + 1 : select(fits, height_of(shape), 0);

  const std::optional<i64> end = end_of_data(callee.folds, operands, from_anchor);
  const i64 cut = end ? min(last, *end) : last;
  summary result = from_anchor ? fold_by_shortcut(callee, operands, *known->second, first, cut)
                               : fold_rows(callee, operands, false, 0, 1, cut);
  if (end && callee.folds->counts_empty_cells) {
    // The rows past the data are all alike.
    summary beyond = fold_rows(callee, operands, from_anchor, cut, 1, min(last - cut, 1));
    for (f64& slot : beyond.state) slot *= yoke::cast<double>(last - cut);
    result.merge(beyond);
  }
  return result;
}

}  // namespace calc

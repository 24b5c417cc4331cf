// The tracer's walks over ranges.

#include "calc/tracer.hpp"

namespace calc {
namespace {

/// Up to this many columns, each has its own code and its own array.
constexpr std::int64_t widest_unrolled = 8;
/// Up to this many rows past the data's end, a walk just goes on.
constexpr std::int64_t most_empty_rows = 64;

/// Whether nothing comes of cells that are empty. With no fold, only numbers and errors are wanted.
bool skips_empty_cells(const fold* rule, const operand_set& operands) {
  return (rule == nullptr || !rule->counts_empty_cells) &&
         std::ranges::all_of(operands.members, &expression::is_reference);
}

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

void summary::add(std::span<const value> cells, const i64& down, const i64& across) {
  rule->add(state, cells);
  // As in Calc, the leftmost error comes first, then the highest, and then that of the last array.
  const i64 position = (across * 8 + 4) * most_rows + down;
  for (auto later = std::ssize(cells); const value& each : cells) {
    const i64 key = (position * std::ssize(cells) + --later) * error::count + (each.tag - first_error);
    if (rule->passes_errors && (each.may & may_be::error) != 0)
      error = min(error, select(each.is_error(), key, no_error));
  }
}

void summary::merge(const summary& other) {
  rule->merge(state, other.state);
  error = min(error, other.error);
}

i64 tracer::origin_of(const reference& range, bool from_anchor) const {
  if (from_anchor) return row_of(anchor_of(range));
  if (const std::optional<row_rule> top = top_of(range, rows_)) return row_of(*top);
  return min(row_of(range.from), row_of(range.to));
}

i64 tracer::height_of(const reference& range) const {
  const row_rule span = range.to - range.from;
  return span.slope == 0 ? i64(std::abs(span.offset) + 1) : abs(row_of(span)) + 1;
}

boolean tracer::have_one_shape(const operand_set& operands) {
  boolean fits = true;
  for (const expression* range : operands.ranges) {
    const area shape = area_of(*range);
    const area first = operands.has_lone_value ? area{0, 0, 1, 1} : area_of(*operands.ranges[0]);
    fits = fits && (operands.may_take_part ? shape.height >= first.height && shape.width >= first.width
                                           : shape.height == first.height && shape.width == first.width);
  }
  return fits;
}

std::vector<std::int64_t> heights_to_stop_at(const book& within, const fold* rule, const operand_set& operands,
                                             row_span rows) {
  if (rule != nullptr && !rule->counts_empty_cells && !skips_empty_cells(rule, operands)) return {};
  std::vector<std::int64_t> heights;
  for (const expression* range : operands.ranges) {
    const reference& target = range->target;
    heights.push_back(data_height(within, target));
    if (!target.is_read || target.reach(rows).last <= heights.back() + most_empty_rows) return {};
  }
  return heights;
}

std::optional<i64> tracer::end_of_data(const fold* rule, const operand_set& operands, bool from_anchor) {
  const std::vector<std::int64_t> heights = heights_to_stop_at(book_, rule, operands, rows_);
  if (heights.empty()) return std::nullopt;
  i64 end = 1;
  for (std::size_t k = 0; const expression* range : operands.ranges)
    end = max(end, heights[k++] - (from_anchor ? origin_of(range->target, true) : area_of(*range).top));
  return end;
}

void tracer::walk(const fold* rule, const operand_set& operands, bool from_anchor, const i64& first, const i64& step,
                  const i64& count, const visitor& visit) {
  const auto visit_at = [&](const place& at) {
    const place* outer = std::exchange(place_, &at);
    std::vector<value> cells;
    cells.reserve(operands.members.size());
    for (const expression* member : operands.members) cells.push_back(trace(*member));
    place_ = outer;
    visit(cells, at);
  };
  std::int64_t width = most_columns;
  i64 columns = most_columns;
  std::int64_t columns_with_data = 0;
  for (const expression* range : operands.ranges) {
    width = std::min(width, range->target.width);
    columns = min(columns, area_of(*range).width);
    columns_with_data = std::max(columns_with_data, std::ssize(columns_in(book_, range->target)));
  }
  if (skips_empty_cells(rule, operands)) columns = min(columns, columns_with_data);
  const bool is_unrolled =
      width <= (std::ranges::any_of(operands.ranges, &expression::is_window) ? 1 : widest_unrolled);
  yoke::for_(0, count, [&](const i64& pass) {
    const i64 down = first + step * pass;
    if (!is_unrolled)
      return yoke::for_(0, columns, [&](const i64& across) { visit_at({down, from_anchor, across, {}}); });
    for (std::int64_t across = 0; across < width; ++across) visit_at({down, from_anchor, across, across});
  });
}

void tracer::for_each_cell(const operand_set& list, const std::function<void(const value&)>& visit) {
  if (list.ranges.empty()) {
    const value lone = trace(*list.members[0]);
    if (book_.follows_excel && is_text(list.members[0]->constant)) return visit(texts_.as_number(lone, false));
    return visit(list.members[0]->is_reference() ? lone : lone.without_truths());
  }
  const i64 height = select(have_one_shape(list), area_of(*list.ranges[0]).height, 0);
  const std::optional<i64> end = skips_empty_cells(nullptr, list) ? end_of_data(nullptr, list, false) : std::nullopt;
  walk(nullptr, list, false, 0, 1, end ? min(height, *end) : height,
       [&](std::span<const value> cells, const place& /*at*/) { visit(cells[0]); });
}

folding tracer::folding_of(const function& callee, const operand_set& operands) {
  folding task{callee.folds, &operands};
  for (const expression* given : operands.criteria) {
    task.criteria.push_back(trace(operand_of_criterion(*given)));
    task.tests.emplace_back(prepared_.criteria.at(given), task.criteria.back());
  }
  return task;
}

summary tracer::fold_rows(const folding& task, bool from_anchor, const i64& first, const i64& step, const i64& count) {
  const operand_set& operands = *task.operands;
  summary result(*task.rule);
  if (operands.ranges.empty()) {
    std::vector<value> cells;
    cells.reserve(operands.members.size());
    for (const expression* member : operands.members) cells.push_back(trace(*member));
    result.add(cells, 0, 0);
    return result;
  }
  walk(task.rule, operands, from_anchor, first, step, count, [&](std::span<const value> cells, const place& at) {
    if (task.tests.empty()) return result.add(cells, at.down, at.across);
    boolean passes = true;
    for (std::size_t k = 0; const criterion& test : task.tests) {
      const boolean is_met = test.is_met_by(cells[k++]);
      passes = passes && is_met;
    }
    const value taken =
        choose(passes, operands.has_taken() ? cells.back() : value::finite(1.0), value::constant(empty));
    result.add({&taken, 1}, at.down, at.across);
  });
  return result;
}

summary tracer::fold_by_index(const folding& task, const index_use& use) {
  const range_index& index = *use.index;
  const operand_set& operands = *task.operands;
  summary result(*task.rule);
  const area range = area_of(*operands.ranges[0]);
  const key_span places = index.places_in(range);
  if (const std::optional<sorted_cells>& order = index.order) {
    const auto below = [&](const i64& limit) { return order->count_below(places, limit); };
    // That is all that a `total` of the matches is asked for.
    result.state[0] = yoke::cast<double>(task.tests[0].count_among(places.high + 1 - places.low, below));
  }
  if (!index.tree) return result;
  std::vector<match_tree::test> tests;
  for (std::size_t k = 0; const std::optional<std::size_t>& axis : use.axes) {
    if (axis) tests.push_back({*axis, task.tests[k]});
    ++k;
  }
  std::function<void(const i64&)> whole;
  if (!index.summaries.empty())
    whole = [&](const i64& node) { result.merge(summary(*task.rule, reading(index.summaries), node)); };
  index.tree->search(tests, places, whole, [&](const i64& entry) {
    const i64 down = index.tree->place_of(entry) / index.width;
    const i64 across = index.tree->place_of(entry) % index.width;
    const value taken = operands.has_taken()
                            ? cell_in(*operands.members.back(), index.rows.first + down - range.top, across)
                            : value::finite(1.0);
    result.add({&taken, 1}, down, across);
  });
  return result;
}

summary tracer::fold_by_shortcut(const folding& task, shortcut& known, const i64& first, const i64& last) {
  const fold& rule = *task.rule;
  if (!known.remembered.empty()) {
    const yoke::view<std::int64_t> array(known.remembered.data(), known.remembered.size());
    i64& known_first = array[summary::words(rule)];
    i64& known_last = array[summary::words(rule) + 1];
    yoke::if_(known_first < first || known_last > last || known_first == known_last, [&] {
      summary(rule).store(array, 0);
      known_first = known_last = first;
    });
    summary result(rule, array, 0);
    result.merge(fold_rows(task, true, first, 1, known_first - first));
    result.merge(fold_rows(task, true, known_last, 1, last - known_last));
    result.store(array, 0);
    known_first = first;
    known_last = last;
    return result;
  }
  // The rest of the rows are walked from the moving end, so that neighbouring items read neighbouring cells.
  const i64 blocks = (last - first) / shortcut::block;
  const i64 rest = (last - first) % shortcut::block;
  const row_rule span = span_of(task.operands->ranges[0]->target);
  const bool goes_up = std::min(span.at(rows_.first), span.at(rows_.last - 1)) < 0;
  const bool goes_down = std::max(span.at(rows_.first), span.at(rows_.last - 1)) > 0;
  const boolean is_up = goes_up && goes_down ? first < 0 : boolean(goes_up);
  summary result(rule);
  for (const bool upwards : {true, false}) {
    if (upwards ? !goes_up : !goes_down) continue;
    const std::vector<std::int64_t>& whole = known.summaries[upwards ? 0 : 1];
    const boolean applies = is_up == upwards;
    result.merge(summary(rule, {whole.data(), whole.size()}, select(applies, blocks, 0)));
    result.merge(fold_rows(task, true, upwards ? first : last - 1, upwards ? 1 : -1, select(applies, rest, 0)));
  }
  return result;
}

summary tracer::summarise(const folding& task, const boolean& fits) {
  const operand_set& operands = *task.operands;
  if (operands.ranges.empty()) return fold_rows(task, false, 0, 1, 1);
  const reference& shape = operands.ranges[0]->target;
  const area whole = area_of(*operands.ranges[0]);
  const auto known = prepared_.shortcuts.find(operands.members[0]);
  const auto indexed = prepared_.indexes.find(operands.members[0]);
  const bool from_anchor = known != prepared_.shortcuts.end();
  const bool has_index = indexed != prepared_.indexes.end();
  const i64 first = from_anchor ? min(row_of(span_of(shape)), 0) : i64(0);
  const i64 last = from_anchor ? max(row_of(span_of(shape)), 0) + 1 : select(fits, whole.height, 0);

  const std::optional<i64> end =
      has_index ? max(indexed->second.index->rows.last - whole.top, 0) : end_of_data(task.rule, operands, from_anchor);
  const i64 cut = end ? min(last, *end) : last;
  summary result(*task.rule);
  if (has_index) {
    yoke::if_(fits, [&] { result.merge(fold_by_index(task, indexed->second)); });
  } else {
    result = from_anchor ? fold_by_shortcut(task, *known->second, first, cut) : fold_rows(task, false, 0, 1, cut);
  }
  if (end && task.rule->counts_empty_cells) {
    // The rows past the data are all alike.
    summary beyond = fold_rows(task, from_anchor, cut, 1, min(last - cut, 1));
    for (f64& slot : beyond.state) slot *= yoke::cast<double>(last - cut);
    result.merge(beyond);
  }
  return result;
}

}  // namespace calc

#include "calc/evaluate.hpp"

#include <fmt/format.h>

#include <deque>
#include <set>
#include <yoke/yoke.hpp>

#include "calc/functions/databases.hpp"
#include "calc/long_ids.hpp"
#include "calc/search/indexer.hpp"
#include "calc/search/lookup.hpp"
#include "calc/shown.hpp"

namespace calc {
namespace {

using form = expression::form;

/// Up to this many terms times rows, the interpreter is done before a compiler would be.
constexpr double little_work = 20'000;
/// Of the summaries that are kept for other groups.
constexpr std::int64_t most_summary_bytes = 64 << 20;
/// Of the formulas in one kernel of a serial stage.
constexpr std::size_t most_terms_at_once = 2000;

/// A group's formula, on its way to a kernel.
struct job {
  const group* subject;
  expression formula;
  preparations prepared{};
};

class evaluator {
 public:
  evaluator(book& subject, const evaluation& settings)
      : book_(subject),
        settings_(settings),
        plan_(make_plan(subject, settings.sheet)),
        is_computed_(subject.groups.size()),
        texts_(subject, plan_.formulas, is_computed_),
        indexer_(subject, texts_, is_computed_, std::bind_front(&evaluator::launch, this)) {}

  refusals run() {
    const ids_as_numbers ids(book_, plan_);
    if (settings_.skips_refused || plan_.refused.empty()) {
      for (const stage& next : plan_.stages) attempt(next, [&] { run(next); });
    } else {
      // Only the other refusals are still of use.
      for (const stage& next : plan_.stages) {
        if (next.is_serial) attempt(next, [&] { order_cells(book_, plan_, next); });
      }
    }
    infer_formats(book_, plan_);
    return withdraw_refused(book_, plan_);
  }

 private:
  void attempt(const stage& next, const std::function<void()>& work) {
    try {
      if (!plan_.refused.contains(next.groups[0])) work();
    } catch (const formula_error& failure) {
      for (const std::size_t number : next.groups) plan_.refused.emplace(number, failure);
    }
    for (const std::size_t number : next.groups) is_computed_[number] = true;
  }

  void run(const stage& next) {
    if (next.is_serial) {
      run_in_order(next);
    } else {
      run_at_once(next.groups[0]);
    }
  }

  [[nodiscard]] column& column_of(const group& part) const {
    return book_.sheets[part.sheet].columns[static_cast<std::size_t>(part.column)];
  }

  [[nodiscard]] std::string title_of(const group& part) const { return book_.describe(part); }

  void launch(const std::string& title, row_span items, double work,
              const std::function<void(const i64&)>& body) const {
    const yoke::range indices{items.first, items.last};
    if (settings_.show_kernel) settings_.show_kernel(title, yoke::opencl_c(indices, body));
    yoke::parallel_for(indices, body,
                       {.name = title, .is_slight = work * static_cast<double>(items.size()) <= little_work});
  }

  /// About how many terms and cells one row takes.
  [[nodiscard]] double work_of(const job& task, const expression& node) const {
    double work = 1;
    for (const expression& argument : node.arguments) work += work_of(task, argument);
    if (node.is != form::call || node.callee->takes == reads::places) return work;
    for (const operand_set& operands : operands_of(node)) {
      if (operands.ranges.empty()) continue;
      const expression& first = *operands.members[0];
      const reference& shape = operands.ranges[0]->target;
      const bool is_lookup = node.callee->takes == reads::searches;
      const bool is_searched = (is_lookup && !ways_of_lookup(node).scans) ||
                               (task.prepared.indexes.contains(&first) && node.callee->takes != reads::ranked);
      const std::int64_t rows =
          task.prepared.shortcuts.contains(&first) ? shortcut::block : rows_walked(shape, task.subject->rows);
      double per_cell = 0;
      for (const expression* member : operands.members) per_cell += work_of(task, *member);
      work += (is_searched ? short_range : static_cast<double>(rows * shape.width)) * per_cell *
              (node.callee->folds == nullptr && !is_lookup ? 10 : 1);
      if (is_lookup) break;
    }
    return work;
  }

  [[nodiscard]] std::int64_t rows_walked(const reference& range, row_span rows) const {
    return std::min(longest_span(range, rows), book_.sheets[range.sheet].height + short_range);
  }

  /// Inside a kernel.
  value trace(job& task, const expression& node, const i64& row) {
    return tracer(book_, texts_, task.prepared, task.subject->rows, row).trace(node);
  }

  /// Inside a kernel. Returns what the result may be.
  kinds compute(job& task, const i64& row) {
    const value result = trace(task, task.formula, row);
    column& target = column_of(*task.subject);
    const value stored = (result.may & may_be::empty) == 0
                             ? result
                             : value(result.number, select(result.is_empty(), 0, result.tag), result.may);
    yoke::view<cell>(target.cells)[row] = stored.packed();
    return result.may & ~may_be::empty;
  }

  /// Summarises each of the blocks that are new, and then merges each with those nearer the anchor.
  void extend(std::vector<std::int64_t>& summaries, std::int64_t direction, std::int64_t blocks, job& task,
              const function& callee, const operand_set& operands) {
    const row_span rows = task.subject->rows;
    const auto words = static_cast<std::int64_t>(summary::words(*callee.folds));
    const row_span added{std::ssize(summaries) / words, blocks + 1};
    if (added.size() <= 0) return;
    summaries.resize(static_cast<std::size_t>(added.last * words));
    summary_bytes_ += added.size() * words * 8;
    const yoke::view array{summaries};
    const std::string title = "blocks for " + title_of(*task.subject);
    launch(title, added, static_cast<double>(shortcut::block * operands.ranges[0]->target.width), [&](const i64& at) {
      tracer cells(book_, texts_, task.prepared, rows, rows.first);
      cells
          .fold_rows(cells.folding_of(callee, operands), true, direction * (at - 1) * shortcut::block, direction,
                     min(at, 1) * shortcut::block)
          .store(array, at);
    });
    launch("merged " + title, {0, 1}, static_cast<double>(added.size()), [&](const i64& /*item*/) {
      summary so_far(*callee.folds, array, std::max<std::int64_t>(added.first - 1, 0));
      yoke::for_(added.first, added.last, [&](const i64& at) {
        so_far.merge(summary(*callee.folds, array, at));
        so_far.store(array, at);
      });
    });
  }

  /// Groups share their summaries, so that a column with gaps costs no more than one without.
  std::shared_ptr<shortcut> summarise_blocks(job& task, const function& callee, const operand_set& operands) {
    if (summary_bytes_ > most_summary_bytes) shortcuts_.clear(), summary_bytes_ = 0;
    std::shared_ptr<shortcut>& known = shortcuts_[signature_of(callee, operands)];
    if (!known) known = std::make_shared<shortcut>();
    const row_span rows = task.subject->rows;
    const row_rule span = span_of(operands.ranges[0]->target);
    const auto [highest, lowest] = std::minmax({span.at(rows.first), span.at(rows.last - 1)});
    const std::vector<std::int64_t> heights = heights_to_stop_at(book_, callee.folds, operands, rows);
    std::int64_t end = heights.empty() ? lowest + 1 : 1;
    for (std::size_t k = 0; k < heights.size(); ++k)
      end = std::max(end, heights[k] - anchor_of(operands.ranges[k]->target).offset);
    if (highest < 0) extend(known->summaries[0], -1, (1 - highest) / shortcut::block, task, callee, operands);
    if (lowest > 0) extend(known->summaries[1], 1, std::min(end, lowest + 1) / shortcut::block, task, callee, operands);
    return known;
  }

  /// Readies the functions of ranges, from the inside out. One that is the same in all rows becomes its result.
  void prepare(job& task, expression& node) {
    for (expression& argument : node.arguments) prepare(task, argument);
    if (is_call_of(node, record_test))
      indexer_.prepare_criterion(node, node.arguments[1], *task.subject, task.prepared);
    if (node.is != form::call || node.callee->takes == reads::values) return;
    const row_span rows = task.subject->rows;
    const bool settled = indexer_.is_settled(node, rows);
    for (const operand_set& operands : operands_of(node)) {
      indexer_.prepare(node, operands, *task.subject, task.prepared);
      if (node.callee->folds == nullptr || !is_anchored(operands)) continue;
      const reference& shape = operands.ranges[0]->target;
      if (std::min(longest_span(shape, rows), book_.sheets[shape.sheet].height) <= short_range) continue;
      const std::vector<std::int64_t> nothing_yet(summary::words(*node.callee->folds) + 2);
      task.prepared.shortcuts[operands.members[0]] = settled ? summarise_blocks(task, *node.callee, operands)
                                                             : std::make_shared<shortcut>(shortcut{{}, nothing_yet});
    }
    if (!settled || rows.size() == 1 || !is_invariant(node)) return;
    cell result = 0;
    launch("a fixed part of " + title_of(*task.subject), {0, 1}, work_of(task, node),
           [&](const i64& item) { yoke::view<cell>(&result, 1)[item] = trace(task, node, rows.first).packed(); });
    node.for_each([&](const expression& part) { task.prepared.forget(part); });
    // As a constant, an empty cell would be an argument that was left out. There is one beyond the last column.
    node = result == empty ? expression{.is = form::single, .target = {.column = most_columns}}
                           : expression{.constant = result};
  }

  void prepare(job& task) {
    try {
      prepare(task, task.formula);
    } catch (const yoke::error&) {
      throw;
    } catch (const std::runtime_error& failure) {
      throw formula_error(fmt::format("cell {}: {}.", title_of(*task.subject), failure.what()), failure.what());
    }
  }

  void run_at_once(std::size_t number) {
    const group& part = book_.groups[number];
    job task{&part, plan_.formulas[number].value()};
    prepare(task);
    kinds results = 0;
    launch(title_of(part), part.rows, work_of(task, task.formula),
           [&](const i64& row) { results = compute(task, row); });
    column_of(part).note(results, part.rows);
  }

  /// Inside a kernel: computes a row of whichever of those members is meant.
  void dispatch(std::deque<job>& tasks, std::span<const std::int32_t> members, const yoke::i32& member,
                const i64& row) {
    if (members.size() == 1) return void(compute(tasks[static_cast<std::size_t>(members[0])], row));
    const std::size_t half = members.size() / 2;
    yoke::if_(member < members[half], [&] { dispatch(tasks, members.first(half), member, row); }).else_([&] {
      dispatch(tasks, members.subspan(half), member, row);
    });
  }

  void run_in_order(const stage& serial) {
    const std::vector<step> steps = order_cells(book_, plan_, serial);
    std::deque<job> tasks;
    for (const std::size_t number : serial.groups) {
      const group& part = book_.groups[number];
      column_of(part).note(
          may_be::error | (book_.texts.size() > 0 ? may_be::text : 0) | (book_.follows_excel ? may_be::truth : 0),
          part.rows);
      tasks.push_back({&part, plan_.formulas[number].value()});
    }
    for (job& task : tasks) prepare(task);
    for (std::size_t from = 0, to = 0; from < steps.size(); from = to) {
      std::set<std::int32_t> seen;
      double most_work = 0;
      std::size_t terms = 0;
      for (; to < steps.size(); ++to) {
        if (seen.contains(steps[to].member)) continue;
        if (terms > most_terms_at_once) break;
        seen.insert(steps[to].member);
        const job& task = tasks[static_cast<std::size_t>(steps[to].member)];
        task.formula.for_each([&](const expression& /*node*/) { ++terms; });
        most_work = std::max(most_work, work_of(task, task.formula));
      }
      // A long kernel takes long to compile, which only more work pays for.
      const double work = most_work * static_cast<double>(to - from) / (1 + static_cast<double>(terms) / 20);
      const std::vector members(seen.begin(), seen.end());
      const auto part = yoke::view{steps}.subview(from, to - from);
      const std::string title =
          title_of(*tasks[static_cast<std::size_t>(members[0])].subject) + (members.size() > 1 ? " and others" : "");
      launch(title + ", in order", {0, 1}, work, [&](const i64& /*item*/) {
        yoke::for_(0, std::ssize(part), [&](const i64& k) { dispatch(tasks, members, part[k].member, part[k].row); });
      });
    }
  }

  book& book_;
  const evaluation& settings_;
  plan plan_;
  std::vector<bool> is_computed_;
  text_tables texts_;
  indexer indexer_;
  std::map<std::vector<std::int64_t>, std::shared_ptr<shortcut>> shortcuts_;
  std::int64_t summary_bytes_ = 0;
};

}  // namespace

refusals evaluate(book& subject, const evaluation& settings) {
  const yoke::scoped_timer timer("evaluate formulas");
  refusals found = evaluator(subject, settings).run();
  if (found.cells > 0 && !settings.skips_refused) throw std::runtime_error(found.message());
  return found;
}

}  // namespace calc

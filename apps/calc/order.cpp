// Both searches keep their own stack, since a chain of dependencies may be as long as a column.

#include "calc/order.hpp"

#include <fmt/format.h>

#include <numeric>

#include "calc/references.hpp"
#include "calc/shown.hpp"

namespace calc {
namespace {

/// Tarjan's search for strongly connected components.
class stage_finder {
 public:
  stage_finder(book& within, plan& into) : book_(within), plan_(into), marks_(within.groups.size()) {}

  void search_from(std::size_t root) {
    if (marks_[root].entered == 0) enter(root);
    while (!path_.empty()) {
      frame& top = path_.back();
      if (top.needs.empty()) {
        leave();
        continue;
      }
      std::span<const std::size_t>& run = top.needs.back();
      const std::size_t next = run.front();
      run = run.subspan(1);
      if (run.empty()) top.needs.pop_back();
      top.needs_itself = top.needs_itself || next == top.group;
      if (marks_[next].entered == 0) {
        enter(next);
      } else if (!marks_[next].is_staged) {
        marks_[top.group].lowest = std::min(marks_[top.group].lowest, marks_[next].entered);
      }
    }
  }

 private:
  struct mark {
    std::size_t entered = 0;
    std::size_t lowest = 0;
    bool is_staged = false;
  };
  struct frame {
    std::size_t group;
    std::vector<std::span<const std::size_t>> needs{};
    bool needs_itself = false;
  };

  void enter(std::size_t number) {
    marks_[number].entered = marks_[number].lowest = ++clock_;
    open_.push_back(number);
    frame& entered = path_.emplace_back(frame{number});
    const group& subject = book_.groups[number];
    expression& formula = plan_.formulas[number].emplace();
    try {
      formula = rounded_as_shown(book_, subject, parse(book_, subject));
    } catch (const formula_error& failure) {
      plan_.refused.emplace(number, failure);
    }
    for (const reference* target : references_in(formula)) {
      for (const column& each : book_.columns_of(target->sheet, target->column, target->width)) {
        if (const auto run = book_.groups_in(each, target->reach(subject.rows)); !run.empty())
          entered.needs.push_back(run);
      }
    }
  }

  void leave() {
    const frame left = std::move(path_.back());
    path_.pop_back();
    const mark& own = marks_[left.group];
    if (!path_.empty()) marks_[path_.back().group].lowest = std::min(marks_[path_.back().group].lowest, own.lowest);
    if (own.lowest != own.entered) return;
    stage& made = plan_.stages.emplace_back();
    for (; !own.is_staged; open_.pop_back()) {
      made.groups.push_back(open_.back());
      marks_[open_.back()].is_staged = true;
    }
    std::ranges::sort(made.groups);
    made.is_serial = made.groups.size() > 1 || left.needs_itself;
  }

  book& book_;
  plan& plan_;
  std::vector<mark> marks_;
  std::vector<frame> path_;
  std::vector<std::size_t> open_;
  std::size_t clock_ = 0;
};

/// A depth-first search over a stage's cells. They are numbered by sheet, column and row, so those that a range covers
/// in one column are a run of numbers, in which the finished ones are skipped at once.
class cell_sorter {
 public:
  cell_sorter(const book& within, const plan& whole, const stage& serial) : book_(within), stage_(serial) {
    for (const std::size_t number : serial.groups) {
      starts_.push_back(starts_.back() + static_cast<std::int32_t>(within.groups[number].rows.size()));
      references_.push_back(references_in(whole.formulas[number].value()));
    }
    next_open_.resize(static_cast<std::size_t>(starts_.back()) + 1);
    std::iota(next_open_.begin(), next_open_.end(), 0);
    is_entered_.resize(next_open_.size());
  }

  std::vector<step> sorted() {
    std::vector<step> steps;
    steps.reserve(next_open_.size());
    for (std::int32_t root = 0; (root = first_open(root)) < starts_.back();) {
      for (path_.push_back(root); !path_.empty();) {
        const std::int32_t top = path_.back();
        is_entered_[static_cast<std::size_t>(top)] = true;
        if (const std::optional<std::int32_t> needed = first_need(step_at(top))) {
          if (is_entered_[static_cast<std::size_t>(*needed)]) refuse_cycle(*needed);
          path_.push_back(*needed);
        } else {
          steps.push_back(step_at(top));
          next_open_[static_cast<std::size_t>(top)] = top + 1;
          path_.pop_back();
        }
      }
    }
    return steps;
  }

 private:
  [[nodiscard]] const group& member(std::ptrdiff_t k) const {
    return book_.groups[stage_.groups[static_cast<std::size_t>(k)]];
  }

  [[nodiscard]] step step_at(std::int32_t number) const {
    const auto start = std::ranges::upper_bound(starts_, number) - 1;
    const std::ptrdiff_t k = start - starts_.begin();
    return {static_cast<std::int32_t>(k), static_cast<std::int32_t>(member(k).rows.first) + number - *start};
  }

  /// That of the first of the stage's cells which is not before that place.
  [[nodiscard]] std::int32_t number_at(std::size_t sheet, std::int64_t column, std::int64_t row) const {
    const auto end_of = [&](std::size_t k) {
      return std::tuple(book_.groups[k].sheet, book_.groups[k].column, book_.groups[k].rows.last);
    };
    const std::ptrdiff_t k =
        std::ranges::upper_bound(stage_.groups, std::tuple(sheet, column, row), {}, end_of) - stage_.groups.begin();
    const bool is_there = k < std::ssize(stage_.groups) && member(k).sheet == sheet && member(k).column == column;
    return starts_[static_cast<std::size_t>(k)] +
           static_cast<std::int32_t>(is_there ? std::max<std::int64_t>(row - member(k).rows.first, 0) : 0);
  }

  std::int32_t first_open(std::int32_t from) {
    const auto next = [&](std::int32_t of) -> std::int32_t& { return next_open_[static_cast<std::size_t>(of)]; };
    while (next(from) != from) from = next(from) = next(next(from));
    return from;
  }

  std::optional<std::int32_t> first_need(step of) {
    for (const reference* target : references_[static_cast<std::size_t>(of.member)]) {
      const row_span reach = target->reach({of.row, of.row + 1});
      const std::int64_t end =
          std::min(target->column + target->width, std::ssize(book_.sheets[target->sheet].columns));
      for (std::int64_t column = target->column; column < end; ++column) {
        const std::int32_t open = first_open(number_at(target->sheet, column, reach.first));
        if (open < number_at(target->sheet, column, reach.last)) return open;
      }
    }
    return std::nullopt;
  }

  [[noreturn]] void refuse_cycle(std::int32_t start) const {
    constexpr std::size_t most_named = 10;
    const auto name = [&](std::int32_t number) {
      const step at = step_at(number);
      return book_.describe(member(at.member).sheet, member(at.member).column, at.row);
    };
    const std::span cycle(std::ranges::find(path_, start), path_.end());
    std::string chain;
    for (const std::int32_t number : cycle.first(std::min(cycle.size(), most_named))) chain += name(number) + " -> ";
    if (cycle.size() > most_named) chain += fmt::format("({} more) -> ", cycle.size() - most_named);
    throw formula_error(fmt::format("cell {} depends on itself, in the cycle {}{}.", name(start), chain, name(start)),
                        "a cycle of references");
  }

  const book& book_;
  const stage& stage_;
  std::vector<std::int32_t> starts_{0};
  std::vector<std::vector<const reference*>> references_;
  std::vector<std::int32_t> next_open_;
  std::vector<bool> is_entered_;
  std::vector<std::int32_t> path_;
};

}  // namespace

plan make_plan(book& within, std::optional<std::size_t> sheet) {
  plan made{std::vector<std::optional<expression>>(within.groups.size()), {}};
  stage_finder finder(within, made);
  for (std::size_t number = 0; number < within.groups.size(); ++number) {
    if (!sheet || within.groups[number].sheet == sheet) finder.search_from(number);
  }
  return made;
}

std::vector<step> order_cells(const book& within, const plan& whole, const stage& serial) {
  return cell_sorter(within, whole, serial).sorted();
}

}  // namespace calc

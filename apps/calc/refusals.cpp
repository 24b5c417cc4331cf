#include "calc/refusals.hpp"

#include <fmt/ranges.h>

namespace calc {
namespace {

/// The cells that have no result.
class lost_cells {
 public:
  explicit lost_cells(book& within) : book_(within) {}

  void add(const group& part, row_span rows) {
    std::ranges::fill(book_.cells_of(part).subspan(static_cast<std::size_t>(rows.first - part.rows.first),
                                                   static_cast<std::size_t>(rows.size())),
                      empty);
    runs& known = columns_[{part.sheet, part.column}];
    if (auto above = known.extract(rows.first)) rows.first = above.mapped();
    known[rows.last] = rows.first;
  }

  /// Whether a formula refers to any of them, in any of those rows.
  [[nodiscard]] bool reach(const expression& formula, row_span rows) const {
    bool found = false;
    formula.for_each([&](const expression& node) {
      if (!node.is_reference() || !node.target.is_read || node.target.written != nullptr) return;
      const reference& target = node.target;
      const row_span covered = target.reach(rows);
      const auto end = columns_.lower_bound({target.sheet, target.column + target.width});
      for (auto each = columns_.lower_bound({target.sheet, target.column}); each != end && !found; ++each) {
        const auto run = each->second.upper_bound(covered.first);
        found = run != each->second.end() && run->second < covered.last;
      }
    });
    return found;
  }

 private:
  /// The first row of each, by the row after its last.
  using runs = std::map<std::int64_t, std::int64_t>;

  book& book_;
  std::map<std::pair<std::size_t, std::int64_t>, runs> columns_;
};

/// Returns how many cells it adds.
std::int64_t add_dependents(lost_cells& lost, const book& within, const plan& whole, const stage& next) {
  const auto reaches = [&](std::size_t number, row_span rows) {
    const std::optional<expression>& formula = whole.formulas[number];
    return formula && lost.reach(*formula, rows);
  };
  if (std::ranges::none_of(next.groups,
                           [&](std::size_t number) { return reaches(number, within.groups[number].rows); }))
    return 0;
  std::int64_t added = 0;
  const auto look_at = [&](std::size_t number, std::int64_t row) {
    if (!reaches(number, {row, row + 1})) return;
    lost.add(within.groups[number], {row, row + 1});
    ++added;
  };
  if (next.is_serial) {
    for (const step each : order_cells(within, whole, next))
      look_at(next.groups[static_cast<std::size_t>(each.member)], each.row);
  } else {
    const row_span rows = within.groups[next.groups[0]].rows;
    for (std::int64_t row = rows.first; row < rows.last; ++row) look_at(next.groups[0], row);
  }
  return added;
}

void list(refusals& into, const book& within, const group& part, const formula_error& failure) {
  into.cells += part.rows.size();
  auto known = std::ranges::find(into.causes, failure.cause, &refusals::cause::text);
  if (known == into.causes.end()) {
    if (into.causes.size() == refusals::most_causes) return;
    known = into.causes.insert(known, {failure.cause, failure.what()});
  }
  known->cells += part.rows.size();
  if (known->places.size() == refusals::most_places) return;
  known->places.push_back(within.describe(part));
  known->cells_in_places += part.rows.size();
}

}  // namespace

std::string refusals::message() const {
  if (causes.size() == 1 && causes[0].places.size() == 1) return causes[0].first_message;
  std::string text = fmt::format("{} cells cannot be computed{}.", cells,
                                 dependent_cells == 0 ? "" : fmt::format(", nor {} that need them", dependent_cells));
  std::int64_t unlisted = cells;
  for (const cause& each : causes) {
    unlisted -= each.cells;
    text += "\n\n" + each.first_message;
    if (each.cells == 1) continue;
    text += fmt::format("\nThis holds for {} cells: {}{}.", each.cells, fmt::join(each.places, ", "),
                        each.cells == each.cells_in_places ? "" : " and more");
  }
  return unlisted == 0 ? text : fmt::format("{}\n\n{} more cells have other causes.", text, unlisted);
}

refusals withdraw_refused(book& within, const plan& whole) {
  refusals found;
  if (whole.refused.empty()) return found;
  lost_cells lost(within);
  for (const auto& [number, failure] : whole.refused) {
    lost.add(within.groups[number], within.groups[number].rows);
    list(found, within, within.groups[number], failure);
  }
  for (const stage& next : whole.stages) {
    if (!whole.refused.contains(next.groups[0])) found.dependent_cells += add_dependents(lost, within, whole, next);
  }
  return found;
}

}  // namespace calc

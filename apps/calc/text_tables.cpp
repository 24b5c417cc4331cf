#include "calc/text_tables.hpp"

#include <set>

#include "calc/functions.hpp"

namespace calc {
namespace {

int compare(const icu::Collator& by, std::string_view a, std::string_view b) {
  UErrorCode status = U_ZERO_ERROR;
  return by.compareUTF8(a, b, status);
}

std::size_t number_of(cell text) { return static_cast<std::size_t>(text - first_text); }

/// Inside a kernel: a text's entry.
template <class T>
yoke::var<T> look_up(const std::vector<T>& table, const value& text) {
  return yoke::view<const T>(table.data(), table.size())[text.tag - first_text];
}

/// Follows references through the formulas of the cells that they cover.
class text_finder {
 public:
  text_finder(const book& within, std::span<const std::optional<expression>> formulas)
      : book_(within), formulas_(formulas), found_(within.texts.size()) {}

  void add(const expression& source, row_span rows) {
    for (pending_.emplace_back(&source, rows); !pending_.empty();) {
      const auto [next, its_rows] = pending_.back();
      pending_.pop_back();
      next->for_each([&, where = its_rows](const expression& node) { look_at(node, where); });
    }
  }

  [[nodiscard]] std::vector<cell> texts() const {
    std::vector<cell> all;
    for (std::size_t k = 0; k < found_.size(); ++k) {
      if (found_[k]) all.push_back(first_text + static_cast<cell>(k));
    }
    return all;
  }

 private:
  void look_at(const expression& node, row_span rows) {
    if (is_text(node.constant)) found_[number_of(node.constant)] = true;
    if (!node.is_reference()) return;
    const row_span reach = node.target.reach(rows);
    for (const column& each : book_.columns_of(node.target.sheet, node.target.column, node.target.width)) {
      if ((each.kinds_in(reach) & may_be::text) != 0 && scanned_.emplace(&each, reach.first, reach.last).second) {
        for (std::int64_t row = reach.first; row < std::min(reach.last, std::ssize(each.cells)); ++row) {
          if (const cell content = each.cells[static_cast<std::size_t>(row)]; is_text(content))
            found_[number_of(content)] = true;
        }
      }
      for (const std::size_t number : book_.groups_in(each, reach)) {
        const std::optional<expression>& formula = formulas_[number];
        if (formula && followed_.insert(number).second) pending_.emplace_back(&*formula, book_.groups[number].rows);
      }
    }
  }

  const book& book_;
  std::span<const std::optional<expression>> formulas_;
  std::vector<bool> found_;
  std::set<std::size_t> followed_;
  std::set<std::tuple<const column*, std::int64_t, std::int64_t>> scanned_;
  std::vector<std::pair<const expression*, row_span>> pending_;
};

}  // namespace

std::vector<cell> text_tables::reaching(const expression& source, row_span rows) {
  text_finder finder(book_, formulas_);
  finder.add(source, rows);
  return finder.texts();
}

std::span<const cell> text_tables::in_use() {
  if (in_use_) return *in_use_;
  text_finder finder(book_, formulas_);
  for (std::size_t number = 0; const std::optional<expression>& formula : formulas_) {
    if (formula) finder.add(*formula, book_.groups[number].rows);
    ++number;
  }
  yoke::while_tracing([&] { in_use_ = finder.texts(); });
  return *in_use_;  // NOLINT(bugprone-unchecked-optional-access)
}

value text_tables::as_number(const value& given) {
  const value content = given.without_truths();
  value plain = (content.may & may_be::empty) == 0
                    ? content
                    : value(content.number, select(content.is_empty(), 0, content.tag), content.may & ~may_be::empty);
  if ((content.may & may_be::text) == 0) return plain;
  if (numbers_.empty()) {
    std::vector<cell> spelled(book_.texts.size(), error::wrong_type);
    for (const cell text : in_use()) {
      if (const std::optional<double> number = number_spelled_by(book_.texts[text], book_.day_zero()))
        spelled[number_of(text)] = number_cell(*number);
    }
    yoke::while_tracing([&] { numbers_ = std::move(spelled); });
  }
  value result = choose(content.is_text(), value::unpack(look_up(numbers_, content), may_be::error), plain);
  result.may = may_be::error;
  return result;
}

const text_tables::ordering& text_tables::ordered(bool minds_case) {
  ordering& kept = orderings_[minds_case ? 1 : 0];
  if (kept.collator) return kept;
  ordering order;
  UErrorCode status = U_ZERO_ERROR;
  order.collator.reset(icu::Collator::createInstance(icu::Locale::getUS(), status));
  if (U_FAILURE(status) != 0) throw std::runtime_error(std::string("texts cannot be compared: ") + u_errorName(status));
  order.collator->setStrength(minds_case ? icu::Collator::TERTIARY : icu::Collator::SECONDARY);
  order.sorted.assign(in_use().begin(), in_use().end());
  std::ranges::sort(order.sorted,
                    [&](cell a, cell b) { return compare(*order.collator, book_.texts[a], book_.texts[b]) < 0; });
  order.ranks.resize(book_.texts.size());
  std::int32_t rank = 0;
  for (std::string_view last; const cell text : order.sorted) {
    if (compare(*order.collator, std::exchange(last, book_.texts[text]), book_.texts[text]) != 0) rank += 2;
    order.ranks[number_of(text)] = rank;
  }
  yoke::while_tracing([&] { kept = std::move(order); });
  return kept;
}

i64 text_tables::rank(const value& content, bool minds_case) {
  if ((content.may & may_be::text) == 0) return 0;
  return select(content.is_text(), look_up(ordered(minds_case).ranks, content), 0);
}

std::int64_t text_tables::rank_of(std::string_view text) {
  if (text.empty()) return 0;
  const ordering& order = ordered(false);
  const auto against = [&](cell known) { return compare(*order.collator, book_.texts[known], text); };
  const auto after = std::ranges::upper_bound(order.sorted, 0, {}, against);
  if (after == order.sorted.begin()) return 1;
  return order.ranks[number_of(after[-1])] + (against(after[-1]) == 0 ? 0 : 1);
}

}  // namespace calc

#include "calc/text_tables.hpp"

#include <set>

#include "calc/functions/databases.hpp"
#include "calc/operands.hpp"
#include "calc/search/keys.hpp"

namespace calc {
namespace {

std::size_t number_of(cell text) { return static_cast<std::size_t>(text - first_text); }

/// Inside a kernel: a text's entry.
template <class T>
yoke::var<T> look_up(const std::vector<T>& table, const value& text) {
  return reading(table)[text.tag - first_text];
}

/// Follows references through the formulas of the cells that they cover, where those are not computed yet.
class text_finder {
 public:
  text_finder(const book& within, std::span<const std::optional<expression>> formulas,
              const std::vector<bool>& is_computed)
      : book_(within), formulas_(formulas), is_computed_(is_computed) {}

  void add(const expression& source, row_span rows) {
    for (pending_.emplace_back(&source, rows); !pending_.empty();) {
      const auto [next, its_rows] = pending_.back();
      pending_.pop_back();
      next->for_each([&, where = its_rows](const expression& node) { look_at(node, where); });
    }
  }

  [[nodiscard]] std::vector<cell> texts() && {
    std::ranges::sort(found_);
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    if (is_found_.empty()) return std::move(found_);
    for (const cell text : std::exchange(found_, {})) is_found_[number_of(text)] = true;
    for (std::size_t k = 0; k < is_found_.size(); ++k) {
      if (is_found_[k]) found_.push_back(first_text + static_cast<cell>(k));
    }
    return std::move(found_);
  }

 private:
  /// The first few are listed, since a mark for each of the book's texts pays only for many.
  void note(cell content) {
    constexpr std::size_t few = 1024;
    if (!is_text(content)) return;
    if (found_.size() < few) return found_.push_back(content);
    is_found_.resize(book_.texts.size());
    is_found_[number_of(content)] = true;
  }

  void look_at(const expression& node, row_span rows) {
    note(node.constant);
    if (!node.is_reference() || !node.target.is_read) return;
    const row_span reach = node.target.reach(rows);
    for (const column& each : columns_in(book_, node.target)) {
      if ((each.kinds_in(reach) & may_be::text) != 0 && scanned_.emplace(&each, reach.first, reach.last).second) {
        for (std::int64_t row = reach.first; row < std::min(reach.last, std::ssize(each.cells)); ++row) {
          note(each.cells[static_cast<std::size_t>(row)]);
        }
      }
      for (const std::size_t number : book_.groups_in(each, reach)) {
        const std::optional<expression>& formula = formulas_[number];
        if (formula && !is_computed_[number] && followed_.insert(number).second)
          pending_.emplace_back(&*formula, book_.groups[number].rows);
      }
    }
  }

  const book& book_;
  std::span<const std::optional<expression>> formulas_;
  const std::vector<bool>& is_computed_;
  std::vector<cell> found_;
  std::vector<bool> is_found_;
  std::set<std::size_t> followed_;
  std::set<std::tuple<const column*, std::int64_t, std::int64_t>> scanned_;
  std::vector<std::pair<const expression*, row_span>> pending_;
};

}  // namespace

std::vector<cell> text_tables::reaching(const expression& source, row_span rows) {
  text_finder finder(book_, formulas_, is_computed_);
  finder.add(source, rows);
  return std::move(finder).texts();
}

std::span<const cell> text_tables::in_use() {
  if (in_use_) return *in_use_;
  text_finder finder(book_, formulas_, is_computed_);
  for (std::size_t number = 0; const std::optional<expression>& formula : formulas_) {
    if (formula) finder.add(*formula, book_.groups[number].rows);
    ++number;
  }
  yoke::while_tracing([&] { in_use_ = std::move(finder).texts(); });
  return *in_use_;  // NOLINT(bugprone-unchecked-optional-access)
}

value text_tables::read(const value& content, reader by) {
  value nothing = value::constant(error::wrong_type);
  if ((content.may & may_be::text) == 0) return nothing;
  if (!readings_.contains(by)) {
    std::vector<cell> found(book_.texts.size(), error::wrong_type);
    for (const cell text : in_use()) {
      if (const std::optional<double> number = by(book_.texts[text], book_))
        found[number_of(text)] = number_cell(*number);
    }
    yoke::while_tracing([&] { readings_[by] = std::move(found); });
  }
  return choose(content.is_text(), value::unpack(look_up(readings_.at(by), content), may_be::error), nothing);
}

std::vector<cell> text_tables::searched() {
  text_finder finder(book_, formulas_, is_computed_);
  for (std::size_t number = 0; number < formulas_.size(); ++number) {
    const auto add = [&](const expression& node) {
      if (node.is != expression::form::call) return;
      if (is_call_of(node, record_test)) finder.add(node, book_.groups[number].rows);
      for (const operand_set& operands : operands_of(node)) {
        for (std::size_t k = 0; k < operands.criteria.size(); ++k) {
          finder.add(*operands.criteria[k], book_.groups[number].rows);
          finder.add(*operands.members[k], book_.groups[number].rows);
        }
      }
    };
    if (const std::optional<expression>& formula = formulas_[number]) formula->for_each(add);
  }
  return std::move(finder).texts();
}

const text_classes& text_tables::classes() {
  if (!classes_) classes_ = std::make_unique<text_classes>(book_.texts, searched());
  return *classes_;
}

const collation& text_tables::dictionary() {
  if (!dictionary_) dictionary_ = std::make_unique<collation>(book_.texts, searched(), false);
  return *dictionary_;
}

value text_tables::as_number(const value& given, bool reads_truths) {
  const value content = given.without_truths();
  value plain = (content.may & may_be::empty) == 0
                    ? content
                    : value(content.number, select(content.is_empty(), 0, content.tag), content.may & ~may_be::empty);
  if ((content.may & may_be::text) == 0) return plain;
  const auto spelled = [](std::string_view text, const book& within) {
    const std::optional<tabular::value> found = within.value_spelled_by(text);
    return found ? std::optional(found->number) : std::nullopt;
  };
  const auto spelled_unless_truth = [](std::string_view text, const book& within) {
    const std::optional<tabular::value> found = within.value_spelled_by(text);
    return found && found->kind != tabular::value_kind::boolean ? std::optional(found->number) : std::nullopt;
  };
  value result = choose(content.is_text(), read(content, reads_truths ? +spelled : +spelled_unless_truth), plain);
  result.may = may_be::error;
  return result;
}

const collation& text_tables::ordered(bool minds_case) {
  std::unique_ptr<collation>& kept = orderings_[minds_case ? 1 : 0];
  if (!kept) {
    auto made = std::make_unique<collation>(book_.texts, in_use(), minds_case);
    yoke::while_tracing([&] { kept = std::move(made); });
  }
  return *kept;
}

i64 text_tables::rank(const value& content, bool minds_case) {
  if ((content.may & may_be::text) == 0) return 0;
  return select(content.is_text(), look_up(ordered(minds_case).ranks(), content), 0);
}

i64 text_tables::key(const value& content, text_keys kind) {
  i64 plain = flipped(content.packed());
  if ((content.may & may_be::text) == 0) return plain;
  if (kind != text_keys::emptiness) {
    const std::vector<std::int32_t>& ranks = kind == text_keys::order ? dictionary().ranks() : classes().ranks();
    return select(content.is_text(), first_text + look_up(ranks, content), plain);
  }
  if (coarse_ranks_.empty()) {
    std::vector<std::int8_t> ranks(book_.texts.size());
    for (cell text = first_text; std::int8_t& each : ranks) each = book_.texts[text++].empty() ? 0 : 2;
    yoke::while_tracing([&] { coarse_ranks_ = std::move(ranks); });
  }
  return select(content.is_text(), first_text + look_up(coarse_ranks_, content), plain);
}

}  // namespace calc

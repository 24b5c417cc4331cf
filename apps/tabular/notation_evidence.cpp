#include "tabular/notation_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tabular/dates.hpp"

namespace tabular {
namespace {

/// Whether it begins as 3/1/24 or 03.01.2024 does.
bool may_need_an_order(std::string_view text) {
  const auto is_mark = [](char c) { return c == '/' || c == '.' || c == '-'; };
  if (text.size() < 6) return false;
  const std::size_t at = is_mark(text[1]) ? 1 : 2;
  return is_mark(text[at]) && (text[at + 2] == text[at] || text[at + 3] == text[at]);
}

}  // namespace

void notation_evidence::examples::note(const std::optional<value>& one, const std::optional<value>& other,
                                       example found) {
  std::optional<example>& first = one && other ? both : one ? only_one : only_other;
  if (!first) first = found;
}

void notation_evidence::add(const record_reader& reader) {
  constexpr int safe_lead = 1000;
  const auto differ = [](const std::optional<value>& a, const std::optional<value>& b) {
    return a && b ? a->number != b->number : a || b;
  };
  for (std::size_t column = 0; column < reader.fields().size(); ++column) {
    const std::string_view text = reader.fields()[column].core;
    if (may_need_an_order(text)) {
      const std::optional<value> by_day = parse_moment(text, date_order::day_first);
      const std::optional<value> by_month = parse_moment(text, date_order::month_first);
      if (differ(by_day, by_month)) dates_[column].note(by_day, by_month, {text, reader.current().line});
    }
    // Once a mark is far ahead, only the values with the other one can still tell anything.
    if (std::ranges::none_of(text, [&](char c) {
          return (c == '.' && lead_of_point_ < safe_lead) || (c == ',' && lead_of_point_ > -safe_lead);
        }))
      continue;
    const std::optional<value> by_point = parse_value(text, {'.'});
    const std::optional<value> by_comma = parse_value(text, {','});
    if (!differ(by_point, by_comma)) continue;
    lead_of_point_ += static_cast<int>(by_point.has_value()) - static_cast<int>(by_comma.has_value());
    marks_[column].note(by_point, by_comma, {text, reader.current().line});
  }
}

std::optional<char> notation_evidence::decide_decimal(const sheet& of, std::optional<char> usual) const {
  if (lead_of_point_ != 0) return lead_of_point_ < 0 ? ',' : '.';
  if (usual) return usual;
  for (const auto& [column, seen] : marks_) {
    if (!seen.both) continue;
    const auto [text, line] = *seen.both;
    // Only where commas are decimal do points group thousands, and there semicolons separate and a currency is named
    // otherwise than by a leading $ or £.
    const std::string_view symbol = text.substr(text.find_first_not_of("-+("));
    const bool is_english = parse_any_value(text)->kind == value_kind::money
                                ? symbol.starts_with('$') || symbol.starts_with("£")
                                : text.find(',') == std::string_view::npos;
    if (!is_english || of.form.separator == ';')
      throw of.fault(line, fmt::format("{} has {}, which may be a fraction or thousands.\nGive --decimal point or "
                                       "--decimal comma.",
                                       of.describe(column), shown(text)));
    usual = '.';
  }
  return usual;
}

notations notation_evidence::decide(const sheet& of, const hints& given) const {
  notations found{.decimal = given.decimal ? given.decimal : decide_decimal(of, given.training.decimal)};
  std::set<date_order> shown_orders;
  for (const auto& [column, seen] : dates_) {
    if (seen.only_one.has_value() != seen.only_other.has_value() && given.dates != date_order::year_first)
      shown_orders.insert(found.own_dates[column] = seen.only_one ? date_order::day_first : date_order::month_first);
  }
  found.usual_dates = given.dates != date_order::unknown ? given.dates
                      : shown_orders.empty()             ? given.training.dates
                      : shown_orders.size() == 1         ? *shown_orders.begin()
                                                         : date_order::unknown;
  for (const auto& [column, seen] : dates_) {
    if (found.own_dates.contains(column) || given.dates != date_order::unknown) continue;
    if (seen.only_one && seen.only_other) {
      // Its dates are read each in the one way that fits, unless some have two readings.
      found.own_dates[column] = date_order::unknown;
    } else if (found.usual_dates != date_order::unknown) {
      continue;
    }
    if (seen.both)
      found.doubts[column] =
          of.fault(seen.both->line, fmt::format("{} has {}, and the file does not show whether the day or the month "
                                                "comes first.\nGive --dates day-first or --dates month-first.",
                                                of.describe(column), shown(seen.both->text)))
              .what();
  }
  return found;
}

std::map<std::size_t, std::string> notation_evidence::dissent(const sheet& of, char decimal) const {
  const auto [used, unused] = decimal == '.' ? std::pair("point", "comma") : std::pair("comma", "point");
  std::map<std::size_t, std::string> refusals;
  for (const auto& [column, seen] : marks_) {
    const std::optional<example>& other = decimal == '.' ? seen.only_other : seen.only_one;
    if (!other) continue;
    refusals[column] =
        of.fault(other->line, fmt::format("{} has {}, but other numbers have a decimal {}.\nGive "
                                          "--decimal {} if it is a number, or --decimal {} if it is text.",
                                          of.describe(column), shown(other->text), used, unused, used))
            .what();
  }
  return refusals;
}

}  // namespace tabular

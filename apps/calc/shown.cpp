#include "calc/shown.hpp"

#include <fmt/format.h>

#include "calc/functions.hpp"
#include "calc/parser.hpp"
#include "calc/references.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

/// Of a value, and then the members of a `shown_precision`. It rounds as `applied_to` does.
value to_shown_precision(call& c) {
  const value given = c.any(0);
  const f64 size = abs(given.number);
  f64 power = select(given.number < 0, c.number(2), c.number(1));
  if (c.constant(3) == 1) power -= select(size > 0, floor(log10(size)), 0.0);
  static const yoke::table<double> powers_of_ten = [] {
    std::vector<double> powers(shown_precision::all + 1);
    for (int k = 0; double& each : powers) each = std::pow(10.0, k++);
    return yoke::table<double>(powers);
  }();
  const boolean is_rounded = given.is_number() && abs(power) < shown_precision::all;
  const f64 scale = powers_of_ten[yoke::cast<int>(select(is_rounded, abs(power), 0.0))];
  const f64 scaled = select(power < 0, size / scale, size * scale);
  const f64 whole = round(scaled * (1 + 0x1p-51));
  const f64 rounded = copysign(select(power < 0, whole * scale, whole / scale), given.number);
  return {select(is_rounded && scaled < 1e15, rounded, given.number), given.tag, given.may};
}

class format_finder {
 public:
  format_finder(book& within, row_span rows) : book_(within), rows_(rows) {}

  /// None for what gives no number at all, such as the "" in `IF(A1="","",A1+30)`.
  std::optional<format_id> of(const expression& node) {
    if (node.is_reference()) return of_cells(node.target);
    if (node.callee == nullptr) return is_number(node.constant) ? std::optional(general_format) : std::nullopt;
    const function& callee = *node.callee;
    const std::span<const expression> given = node.arguments;
    if (callee.is_among("NA")) return std::nullopt;
    if (callee.is_among("DATE DATEVALUE EDATE EOMONTH WORKDAY WORKDAY.INTL TODAY EASTERSUNDAY COUPNCD COUPPCD"))
      return book_.formats.add(date_code);
    if (callee.is_among("TIME TIMEVALUE")) return book_.formats.add(time_code);
    if (callee.is_among("NOW")) return book_.formats.add(date_time_code);
    if (callee.is_among("+") || callee.is_among("-")) return of_sum(given, callee.is_among("-"));
    if (callee.is_among("IF CHOOSE")) return of_any(given.subspan(1));
    if (callee.is_among("IFS SWITCH")) return of_branches(given.subspan(callee.is_among("IFS") ? 0 : 1));
    if (callee.is_among("IFERROR IFNA")) return of_any(given);
    if (callee.is_among("INDEX")) return of(given[0]);
    if (callee.is_among("LOOKUP VLOOKUP HLOOKUP XLOOKUP")) return of(given[2]);
    if (callee.is_among("MIN MAX MEDIAN")) return if_about_time(of_any(given));
    if (callee.is_among("MINIFS MAXIFS")) return if_about_time(of(given.back()));
    if (callee.is_among("LARGE SMALL")) return if_about_time(of(given[0]));
    if (callee.is_among("INT TRUNC") && book_.formats[of(given[0]).value_or(general_format)].has_date())
      return book_.formats.add(date_code);
    return general_format;
  }

 private:
  using kind = number_format::kind;

  /// Of every second one, and of a last that has no case before it.
  std::optional<format_id> of_branches(std::span<const expression> given) {
    std::vector<expression> results;
    for (std::size_t k = 1; k <= given.size(); k += 2) results.push_back(given[std::min(k, given.size() - 1)]);
    return of_any(results);
  }

  [[nodiscard]] bool is_time(format_id id) const {
    return book_.formats[id].shows == kind::time || book_.formats[id].shows == kind::duration;
  }

  [[nodiscard]] format_id if_about_time(std::optional<format_id> id) const {
    return id && (book_.formats[*id].has_date() || is_time(*id)) ? *id : general_format;
  }

  /// What suits numbers of either format.
  [[nodiscard]] std::optional<format_id> common(std::optional<format_id> a, std::optional<format_id> b) const {
    if (!a || !b || a == b) return a ? a : b;
    if (book_.formats[*a].has_date() && book_.formats[*b].has_date())
      return book_.formats[*b].shows == kind::date_time ? b : a;
    if (is_time(*a) && is_time(*b)) return book_.formats[*b].shows == kind::duration ? b : a;
    return general_format;
  }

  std::optional<format_id> of_any(std::span<const expression> choices) {
    std::optional<format_id> found;
    for (const expression& each : choices) found = common(found, of(each));
    return found;
  }

  /// A date stays one when days or a time are added, but two dates differ by a number of days.
  format_id of_sum(std::span<const expression> terms, bool subtracts) {
    format_id a = of(terms[0]).value_or(general_format);
    // What is no number may be a text that spells a date.
    format_id b = of(terms[1]).value_or(subtracts ? a : general_format);
    if (!subtracts && book_.formats[b].has_date()) std::swap(a, b);
    if (!book_.formats[a].has_date() || book_.formats[b].has_date()) return general_format;
    return is_time(b) && book_.formats[a].shows == kind::date ? book_.formats.add(date_time_code) : a;
  }

  std::optional<format_id> of_cells(const reference& target) {
    const row_span reach = target.reach(rows_);
    std::optional<format_id> found;
    for (const column& each : columns_in(book_, target)) {
      for (const format_run& run : each.formats_in(reach)) {
        if (run.format != inferred_format) found = common(found, run.format);
        if (found == general_format) return found;
      }
      for (const std::size_t number : book_.groups_in(each, reach)) {
        found = common(found, book_.groups[number].inferred);
        if (found == general_format) return found;
      }
    }
    return found;
  }

  book& book_;
  row_span rows_;
};

}  // namespace

expression rounded_as_shown(const book& within, const group& subject, expression formula) {
  if (!within.rounds_as_shown) return formula;
  const number_format& format = within.formats[within.format_at(subject.sheet, subject.column, subject.rows.first)];
  if (!format.precision) {
    throw formula_error(within, subject,
                        fmt::format("the workbook asks for precision as shown, which is not supported in the format {}",
                                    tabular::shown(format.code)));
  }
  if (format.precision == shown_precision()) return formula;
  static const function rounding{"precision as shown", 4, 4, to_shown_precision};
  expression rounded{.is = expression::form::call, .callee = &rounding};
  rounded.arguments.push_back(std::move(formula));
  for (const int each :
       {format.precision->places, format.precision->places_if_negative, format.precision->is_scientific ? 1 : 0})
    rounded.arguments.push_back({.constant = number_cell(each)});
  return rounded;
}

void infer_formats(book& within, const plan& whole) {
  for (const stage& next : whole.stages) {
    for (const std::size_t number : next.groups) {
      group& subject = within.groups[number];
      const column& own = within.columns_of(subject.sheet, subject.column, 1)[0];
      const std::optional<expression>& formula = whole.formulas[number];
      if (formula && std::ranges::count(own.formats_in(subject.rows), inferred_format, &format_run::format) > 0)
        subject.inferred = format_finder(within, subject.rows).of(*formula).value_or(general_format);
    }
  }
}

}  // namespace calc

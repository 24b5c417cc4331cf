#include "calc/functions/databases.hpp"

#include <fmt/format.h>

#include "calc/functions/family.hpp"
#include "calc/parser.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

expression call_of(std::string_view name, std::vector<expression> arguments) {
  return {.is = expression::form::call, .callee = function_named(name), .arguments = std::move(arguments)};
}

/// A range whose first row has headers, and which is the same in all of a formula's rows.
class headed_range {
 public:
  headed_range(const expression& range, const book& within, const group& subject)
      : book_(within), shape_(range.target), rows_(shape_.reach(subject.rows)) {
    if (!range.is_reference() || range.is_window() || shape_.written || (!shape_.is_fixed() && subject.rows.size() > 1))
      throw misfit{"a database and its criteria must be ranges that are the same in every row"};
    rows_.last = std::clamp(within.sheets[shape_.sheet].height + 1, std::min(rows_.first + 2, rows_.last), rows_.last);
  }

  [[nodiscard]] std::int64_t width() const { return shape_.width; }
  [[nodiscard]] std::int64_t height() const { return rows_.size(); }

  /// None for a formula.
  [[nodiscard]] std::optional<cell> known(std::int64_t down, std::int64_t across) const {
    const std::int64_t row = rows_.first + down;
    for (const column& each : book_.columns_of(shape_.sheet, shape_.column + across, 1)) {
      if (!book_.groups_in(each, {row, row + 1}).empty()) return std::nullopt;
    }
    return book_.sheets[shape_.sheet].at(shape_.column + across, row);
  }

  [[nodiscard]] cell header(std::int64_t across) const {
    const std::optional<cell> found = known(0, across);
    if (!found) throw misfit{"the headers and the field of a database function cannot be formulas"};
    return *found;
  }

  [[nodiscard]] std::optional<std::int64_t> column_headed(cell wanted) const {
    for (std::int64_t across = 0; across < width(); ++across) {
      const cell each = header(across);
      if (is_text(each) && is_text(wanted)
              ? tabular::in_lower_case(book_.texts[each]) == tabular::in_lower_case(book_.texts[wanted])
              : each == wanted && each != empty)
        return across;
    }
    return std::nullopt;
  }

  [[nodiscard]] expression at(std::int64_t down, std::int64_t across) const {
    const row_rule row{rows_.first + down, 0};
    return {.is = expression::form::single, .target = {shape_.sheet, shape_.column + across, 1, row, row}};
  }

  [[nodiscard]] expression below_header(std::int64_t across) const {
    return {.is = expression::form::range,
            .target = {shape_.sheet, shape_.column + across, 1, {rows_.first + 1, 0}, {rows_.last - 1, 0}}};
  }

 private:
  const book& book_;
  reference shape_;
  row_span rows_;
};

/// A record must meet all the criteria in any one row. Calc skips a blank row, which in Excel lets every record pass.
std::vector<expression> rows_of_tests(const headed_range& records, const headed_range& criteria, bool is_excel) {
  const expression all{.constant = number_cell(1)};
  std::vector<expression> rows;
  std::int64_t terms = 0;
  for (std::int64_t down = 1; down < criteria.height(); ++down) {
    std::vector<expression> tests;
    for (std::int64_t across = 0; across < criteria.width(); ++across) {
      if (criteria.known(down, across) == empty) continue;
      const std::optional<std::int64_t> tested = records.column_headed(criteria.header(across));
      if (!tested) throw misfit{"a criterion stands under a header that the database does not have"};
      tests.push_back(call_of(record_test, {records.below_header(*tested), criteria.at(down, across)}));
    }
    if (tests.empty() && is_excel) return {all};
    if (tests.empty()) continue;
    terms += 1 + 3 * std::ssize(tests);
    if (terms > most_terms) throw misfit{fmt::format("the formula has over {} terms, which is the limit", most_terms)};
    rows.push_back(call_of("{all}", std::move(tests)));
  }
  if (rows.empty()) return {all};
  return rows;
}

/// A criterion that is "" asks for nothing.
value meets(call& c) {
  const value content = c.any(0);
  const value given = c.any(1);
  const auto mark_blank = [](std::string_view text, const book& /*within*/) {
    return text.empty() ? std::optional(0.0) : std::nullopt;
  };
  const boolean is_blank = c.within().texts().read(given, mark_blank).is_number();
  const boolean is_met = criterion(c.within().prepared().criteria.at(&c.argument(1)), given).is_met_by(content);
  return value::finite(select(is_blank || is_met, 1.0, 0.0));
}

value product_of_tests(call& c) {
  f64 all = 1;
  for (std::size_t k = 0; k < c.count(); ++k) all *= c.any(k).number;
  return value::finite(all);
}

/// The first argument if any other is not 0.
value kept_if_any(call& c) {
  f64 met;
  for (std::size_t k = 1; k < c.count(); ++k) met += c.any(k).number;
  return choose(met != 0, c.any(0), value::constant(empty));
}

}  // namespace

bool is_of_database(const function& callee) { return callee.body == nullptr && callee.names.starts_with('D'); }

expression as_function_of_list(const expression& call, const book& within, const group& subject) {
  const std::vector<expression>& given = call.arguments;
  if (const auto fault = std::ranges::find_if(given, is_error, &expression::constant); fault != given.end())
    return *fault;
  const headed_range records(given[0], within, subject);
  const headed_range criteria(given[2], within, subject);
  const cell field =
      given[1].is == expression::form::constant ? given[1].constant : headed_range(given[1], within, subject).header(0);
  const std::string_view name = call.callee->names.substr(1);
  // With no field, the records themselves are counted.
  const bool counts_records = given[1].is_left_out() && name.starts_with("COUNT");
  std::optional<std::int64_t> taken = counts_records ? 0 : records.column_headed(is_text(field) ? field : empty);
  if (is_number(field) && number_in(field) >= 1 && number_in(field) < static_cast<double>(records.width() + 1))
    taken = static_cast<std::int64_t>(number_in(field)) - 1;
  if (!taken || records.height() < 2 || criteria.height() < 2) return {.constant = error::parameter_list};

  std::vector<expression> arguments = rows_of_tests(records, criteria, within.follows_excel);
  expression values = records.below_header(*taken);
  arguments.insert(arguments.begin(), counts_records ? call_of("ISERROR", {std::move(values)}) : std::move(values));
  return call_of(counts_records ? "COUNTA" : name, {call_of("{}", {call_of("{kept}", std::move(arguments))})});
}

std::span<const function> database_functions() {
  static const std::vector<function> all = [] {
    std::vector<function> made{{record_test, 2, 2, meets},
                               {"{all}", 1, function::many, product_of_tests},
                               {"{kept}", 2, function::many, kept_if_any}};
    for (const std::string_view name :
         {"DAVERAGE", "DCOUNT", "DCOUNTA", "DMAX", "DMIN", "DPRODUCT", "DSTDEV", "DSTDEVP", "DSUM", "DVAR", "DVARP"})
      made.push_back({name, 3, 3, nullptr, reads::places});
    return made;
  }();
  return all;
}

}  // namespace calc

#include "calc/long_ids.hpp"

#include <set>

#include "calc/functions.hpp"
#include "calc/typed_formats.hpp"

namespace calc {
namespace {

/// Whether a call only passes that argument on, or compares it with other cells or with texts for equality.
bool takes_as_label(const book& within, const expression& call, std::size_t k) {
  const std::vector<expression>& given = call.arguments;
  const auto is_long_number = [](const expression& each) {
    return is_number(each.constant) && number_in(each.constant) >= 1e15;
  };
  if (std::ranges::any_of(given, is_long_number)) return false;
  if (call.callee->is_among(
          "= <> & IF IFS IFERROR IFNA CHOOSE SWITCH INDEX MATCH XMATCH VLOOKUP HLOOKUP XLOOKUP LOOKUP COUNTA "
          "COUNTBLANK ISBLANK ROW ROWS COLUMN COLUMNS LEN LEFT RIGHT MID EXACT CONCAT CONCATENATE TRIM"))
    return true;
  if (!call.callee->is_among("COUNTIF COUNTIFS SUMIF SUMIFS AVERAGEIF AVERAGEIFS MINIFS MAXIFS")) return false;
  if (given[k].is == expression::form::single) return true;
  if (k + 1 == given.size()) return false;
  const expression& criterion = given[k + 1];
  if (!is_text(criterion.constant)) return criterion.is == expression::form::single;
  const std::string_view text = within.texts[criterion.constant];
  return text.starts_with("<>") || !(text.starts_with('<') || text.starts_with('>'));
}

}  // namespace

ids_as_numbers::ids_as_numbers(book& within, const plan& whole) {
  std::set<std::int64_t> of_numbers;
  for (const std::optional<expression>& formula : whole.formulas) {
    if (!formula || within.columns_with_long_ids.empty()) continue;
    formula->for_each([&](const expression& call) {
      for (std::size_t k = 0; k < call.arguments.size() && !call.is_window(); ++k) {
        if (!call.arguments[k].is_reference() || takes_as_label(within, call, k)) continue;
        const reference& target = call.arguments[k].target;
        if (target.written != nullptr) continue;
        of_numbers.insert(within.columns_with_long_ids.lower_bound(target.column),
                          within.columns_with_long_ids.lower_bound(target.column + target.width));
      }
    });
  }
  for (const std::int64_t column : of_numbers) {
    for (cell& each : within.columns_of(0, column, 1)[0].cells) {
      if (!is_text(each) || !is_long_id(within.texts[each])) continue;
      if (const std::optional<tabular::value> read = within.value_spelled_by(within.texts[each]))
        replaced_.emplace_back(&each, std::exchange(each, number_cell(read->number)));
    }
  }
}

ids_as_numbers::~ids_as_numbers() {
  for (const auto& [place, text] : replaced_) *place = text;
}

}  // namespace calc

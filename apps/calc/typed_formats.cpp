#include "calc/typed_formats.hpp"

#include <algorithm>
#include <cmath>

#include "calc/csv.hpp"
#include "calc/iso_dates.hpp"
#include "tabular/numbers.hpp"

namespace calc {
namespace {

constexpr std::string_view all_digits = "0123456789";
constexpr std::size_t absent = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

bool is_amount(tabular::value_kind kind) {
  return kind == tabular::value_kind::number || kind == tabular::value_kind::percentage ||
         kind == tabular::value_kind::money;
}

/// Of digits, with their marks and exponent.
std::string digits_code(std::string_view body, char decimal) {
  const std::size_t exponent_at = std::min(body.find_first_of("eE"), body.size());
  const std::string_view mantissa = body.substr(0, exponent_at);
  const std::string_view whole = mantissa.substr(0, mantissa.find(decimal));
  std::string code = whole.empty()      ? "#"
                     : is_digits(whole) ? std::string(whole[0] == '0' ? whole.size() : 1, '0')
                                        : "#,##0";
  constexpr std::size_t most_places = 30;
  if (whole.size() < mantissa.size())
    code.append(".").append(std::min(mantissa.size() - whole.size() - 1, most_places), '0');
  if (exponent_at == body.size()) return code;
  const std::string_view exponent = body.substr(exponent_at + 1);
  code.append(1, body[exponent_at]).append(exponent.starts_with('+') ? "+" : "-");
  return code.append(static_cast<std::size_t>(std::ranges::count_if(exponent, is_digit)), '0');
}

/// Of what stands before or after the digits, with its sign or without.
std::string affix_code(std::string_view affix, bool with_sign) {
  std::string text(affix);
  for (const std::string_view sign : {"+", "-", "(", ")", "\u2212"}) {
    if (const std::size_t at = text.find(sign); at != absent && !with_sign) text.erase(at, sign.size());
  }
  const std::size_t percent = text.find('%');
  if (percent == absent) return literal_in_code(text);
  return literal_in_code(text.substr(0, percent)) + '%' + literal_in_code(text.substr(percent + 1));
}

/// "" if the general format shows it so.
std::string amount_code(std::string_view typed, double number, char decimal) {
  std::size_t first = typed.find_first_of(all_digits);
  if (first == absent) return "General;\\-General;" + literal_in_code(typed);
  if (first > 0 && typed[first - 1] == decimal && (first == 1 || !is_letter(typed[first - 2]))) --first;
  const std::size_t end = typed.find_last_of(all_digits) + 1;
  const std::string_view before = typed.substr(0, first);
  const std::string_view body = typed.substr(first, end - first);
  const std::string_view after = typed.substr(end);
  // A format writes one digit before the point of a number with an exponent.
  if (body.find_first_of("eE") != absent && body.find_first_not_of(all_digits) != 1) return "";
  const std::string digits = digits_code(body, decimal);
  const std::string plain = affix_code(before, false) + digits + affix_code(after, false);
  const std::string as_typed = affix_code(before, true) + digits + affix_code(after, true);
  if (plain != as_typed && !before.starts_with('-'))
    return number < 0 ? plain + ';' + as_typed : as_typed + ";\\-" + plain;
  // The general format drops zeros at the end, and keeps to ten characters or so.
  const bool is_general = digits == "0" || (digits.starts_with("0.") && digits.find_first_of("eE") == absent &&
                                            !body.ends_with('0') && std::abs(number) >= 1e-4);
  return is_general && plain == digits && body.size() <= 10 ? "" : plain;
}

/// Runs of digits, runs of letters, and the runs between those.
std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto is_alike = [&](char c) {
      return is_digit(c) == is_digit(text[0]) && is_letter(c) == is_letter(text[0]);
    };
    pieces.emplace_back(text.begin(), std::ranges::find_if_not(text, is_alike));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

/// The letters of a date's three fields, such as "dmy"; or "" if they do not spell that day.
std::string_view order_of_fields(std::span<const std::string_view> fields, double days, tabular::date_order likely) {
  std::string iso;
  if (fields.size() < 3 || !append_date(iso, std::floor(days), false)) return "";
  const auto spells = [&](std::string_view field, char letter) {
    if (!is_digit(field[0])) return letter == 'm';
    const std::string_view wanted =
        letter == 'y' ? std::string_view(iso).substr(0, 4) : std::string_view(iso).substr(letter == 'm' ? 5 : 8, 2);
    return wanted.ends_with(field) && (field.size() > 1 || wanted[0] == '0');
  };
  const std::string_view first = likely == tabular::date_order::month_first  ? "mdy"
                                 : likely == tabular::date_order::year_first ? "ymd"
                                                                             : "dmy";
  for (const std::string_view order : std::array<std::string_view, 4>{first, "dmy", "mdy", "ymd"}) {
    if (std::ranges::equal(fields.first(3), order, spells)) return order;
  }
  return "";
}

/// "" if no code shows it so.
std::string moment_code(std::string_view typed, tabular::value read, tabular::date_order likely) {
  if (typed.find_first_of("+-", typed.find(':')) != absent) return std::string(date_time_code) + R"(" UTC")";
  const std::vector<std::string_view> pieces = pieces_of(typed);
  std::vector<std::string_view> fields;
  std::ranges::copy_if(pieces, std::back_inserter(fields),
                       [](std::string_view piece) { return is_digit(piece[0]) || is_letter(piece[0]); });
  const bool has_date = read.kind != tabular::value_kind::time;
  const std::string_view order = has_date ? order_of_fields(fields, read.number, likely) : "";
  if (has_date && order.empty()) return "";
  const std::string letters = std::string(order) + "hms";
  std::string code;
  std::size_t next = 0;
  for (const std::string_view piece : pieces) {
    if (is_letter(piece[0]) && next < order.size()) {
      const bool is_short = piece.size() == 3 || tabular::equal_but_for_case(piece, "sept");
      code.append(is_short ? 3 : 4, letters[next++]);
    } else if (tabular::equal_but_for_case(piece, "am") || tabular::equal_but_for_case(piece, "pm")) {
      code += "AM/PM";
    } else if (!is_digit(piece[0])) {
      code += piece == ":" ? ":" : literal_in_code(piece);
    } else if (next == letters.size() || (next > order.size() && !code.ends_with(':'))) {
      // The point before it was taken for a literal. Excel shows up to three places.
      code.replace(code.size() - 2, 2, ".").append(std::min<std::size_t>(piece.size(), 3), '0');
    } else if (next == 0 && !has_date && read.number >= 1) {
      code += "[h]";
      ++next;
    } else {
      code.append(piece.size(), letters[next++]);
    }
  }
  return code;
}

}  // namespace

bool is_long_id(std::string_view typed) {
  constexpr std::size_t most_digits = 15;
  if (typed.starts_with('+') || typed.starts_with('-')) typed.remove_prefix(1);
  const auto* const mark = std::ranges::find_if_not(typed, is_digit);
  if (mark == typed.end()) return typed.size() > most_digits;
  return mark - typed.begin() > 1 && (*mark == 'e' || *mark == 'E') && is_digits({mark + 1, typed.end()}) &&
         tabular::parse_number(typed, '.') >= 1e15;
}

typed_formats::typed_formats(format_table& into, bool is_exact) : table_(into), is_exact_(is_exact) {}

format_id typed_formats::of(std::string_view typed, tabular::value read, tabular::notation how) {
  using kind = tabular::value_kind;
  if (read.kind == kind::number && typed.size() > 1 && (typed[0] == '0' || typed[0] == '+') &&
      is_digits(typed.substr(1))) {
    // Two digits are more often a month or an hour than an id.
    if (typed[0] == '0') return table_.add(std::string(typed.size(), '0'), typed.size() > 2);
    if (typed.size() > shortest_phone_number)
      return table_.add('+' + std::string(typed[1] == '0' ? typed.size() - 1 : 1, '0'), true);
  }
  if (!is_exact_) return usual_for(read.kind);
  // Values that differ only in their inner digits have one format, unless their size or their order of fields differs.
  shape_.assign(typed);
  for (std::size_t at = 0; at < typed.size(); ++at) {
    const bool is_inner = at > 0 && is_digit(typed[at - 1]) && at + 1 < typed.size();
    if (is_digit(typed[at]) && (typed[at] != '0' || is_inner)) shape_[at] = '1';
  }
  const double size = std::abs(read.number);
  shape_ += static_cast<char>(4 * static_cast<int>(how.dates) + (size < 1e-4 ? 0 : size < 1 ? 1 : 2));
  if (const auto known = by_shape_.find(shape_); known != by_shape_.end()) return known->second;
  std::string code;
  if (read.kind != kind::boolean)
    code = is_amount(read.kind) ? amount_code(typed, read.number, how.decimal) : moment_code(typed, read, how.dates);
  const format_id found = code.empty() ? usual_for(read.kind) : table_.add(code);
  constexpr std::size_t most_shapes = 10'000;
  const bool is_settled =
      is_amount(read.kind) || how.dates != tabular::date_order::unknown || typed.find_first_of("-/. ") > 2;
  if (is_settled && by_shape_.size() < most_shapes) by_shape_.emplace(shape_, found);
  return found;
}

format_id typed_formats::usual_for(tabular::value_kind wanted) {
  using kind = tabular::value_kind;
  if (is_amount(wanted)) return general_format;
  std::optional<format_id>& usual = usual_[wanted];
  if (usual) return *usual;
  if (wanted == kind::boolean) return usual.emplace(table_.add(boolean_code));
  if (wanted == kind::time) return usual.emplace(table_.add(time_code));
  return usual.emplace(table_.add(wanted == kind::date ? date_code : date_time_code));
}

void spread_id_format(column& subject, const format_table& formats) {
  const auto padded = std::ranges::find_if(subject.formats, [&](const format_run& run) {
    return formats[run.format].code.starts_with("00") && formats[run.format].shows == number_format::kind::padded;
  });
  if (padded == subject.formats.end()) return;
  const format_id id = padded->format;
  const double least = std::pow(10.0, static_cast<double>(formats[id].code.size() - 1));
  for (std::size_t k = 0; k < subject.formats.size(); ++k) {
    const format_run run = subject.formats[k];
    if (run.format == id) continue;
    if (run.format != general_format && formats[run.format].code != "0") return;
    const std::int64_t end =
        k + 1 < subject.formats.size() ? subject.formats[k + 1].first_row : std::ssize(subject.cells);
    const auto suits = [&](cell c) {
      return !is_number(c) || (number_in(c) >= least && number_in(c) == std::floor(number_in(c)));
    };
    if (!std::all_of(subject.cells.begin() + run.first_row, subject.cells.begin() + end, suits)) return;
  }
  subject.formats = {{subject.formats[0].first_row, id}};
}

}  // namespace calc

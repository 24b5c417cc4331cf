#include "tabular/values.hpp"

#include <algorithm>
#include <array>

#include "tabular/dates.hpp"
#include "tabular/numbers.hpp"

namespace tabular {
namespace {

using namespace std::string_view_literals;

/// Longer ones come before those that they begin or end with.
constexpr std::array currencies{"US$"sv, "NT$"sv, "CN¥"sv, "JP¥"sv, "Rs."sv, "Fr."sv, "руб."sv, "円"sv, "元"sv, "CA$"sv,
                                "AU$"sv, "NZ$"sv, "HK$"sv, "MX$"sv, "A$"sv,  "C$"sv,  "R$"sv,   "S$"sv, "$"sv,  "€"sv,
                                "£"sv,   "¥"sv,   "￥"sv,  "₹"sv,   "₩"sv,   "₽"sv,   "₺"sv,    "₪"sv,  "₫"sv,  "₴"sv,
                                "₦"sv,   "₱"sv,   "฿"sv,   "zł"sv,  "Kč"sv,  "kr."sv, "kr"sv};
/// These stand apart from the number, unlike the letters of a product's code.
constexpr std::array currency_codes{"USD"sv, "HKD"sv, "SGD"sv, "KRW"sv, "HUF"sv, "RON"sv, "RUB"sv, "AED"sv,
                                    "ILS"sv, "Rp"sv,  "Rs"sv,  "Ft"sv,  "lei"sv, "RM"sv,  "EUR"sv, "GBP"sv,
                                    "JPY"sv, "CHF"sv, "CAD"sv, "AUD"sv, "NZD"sv, "CNY"sv, "INR"sv, "SEK"sv,
                                    "NOK"sv, "DKK"sv, "PLN"sv, "CZK"sv, "BRL"sv, "MXN"sv, "ZAR"sv};
constexpr std::array spaces{" "sv, "\u00a0"sv, "\u202f"sv};

/// What is left of a text as its signs and symbols are taken from its two ends. One byte rules out most choices at
/// once.
struct amount {
  template <class List>
  bool take_first(const List& choices) {
    const auto found = std::ranges::find_if(
        choices, [&](std::string_view one) { return rest.starts_with(one.front()) && rest.starts_with(one); });
    if (found != choices.end()) rest.remove_prefix(found->size());
    return found != choices.end();
  }

  template <class List>
  bool take_last(const List& choices) {
    const auto found = std::ranges::find_if(
        choices, [&](std::string_view one) { return rest.ends_with(one.back()) && rest.ends_with(one); });
    if (found != choices.end()) rest.remove_suffix(found->size());
    return found != choices.end();
  }

  void trim() {
    while (take_first(spaces) || take_last(spaces)) {
    }
  }

  /// A sign before the number, or one that accountants write: a minus after it, or brackets round it.
  void take_sign() {
    if (has_sign) return;
    const bool is_bracketed = rest.size() > 2 && rest.starts_with('(') && rest.ends_with(')');
    if (is_bracketed) rest = rest.substr(1, rest.size() - 2);
    is_negative = is_bracketed || take_first(std::array{"-"sv, "\u2212"sv, "\u2013"sv}) || take_last(std::array{"-"sv});
    has_sign = is_negative || take_first(std::array{"+"sv});
    trim();
  }

  value_kind take_unit() {
    if (take_last(std::array{"%"sv})) return value_kind::percentage;
    if (take_first(currencies) || take_last(currencies)) return value_kind::money;
    const std::string_view whole = rest;
    if (take_first(currency_codes) ? take_first(spaces) : take_last(currency_codes) && take_last(spaces))
      return value_kind::money;
    rest = whole;
    return value_kind::number;
  }

  std::string_view rest;
  bool has_sign = false;
  bool is_negative = false;
};

std::optional<value> parse_amount(std::string_view text, char decimal) {
  amount part{text};
  part.trim();
  part.take_sign();
  const value_kind kind = part.take_unit();
  part.trim();
  part.take_sign();
  // The accounting format shows no money as a dash.
  if (part.rest.empty() && part.is_negative && kind == value_kind::money) return value{0, kind};
  if (part.rest.empty() || std::string_view("0123456789.,").find(part.rest[0]) == std::string_view::npos)
    return std::nullopt;
  const std::optional<double> size = parse_number(part.rest, decimal);
  if (!size) return std::nullopt;
  return value{(part.is_negative ? -*size : *size) / (kind == value_kind::percentage ? 100 : 1), kind};
}

}  // namespace

std::optional<value> parse_value(std::string_view text, notation how) {
  // No currency has four letters, so most words are told at once.
  const auto is_letter = [](char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; };
  if (text.size() >= 4 && std::ranges::all_of(text.substr(0, 4), is_letter)) {
    if (text.size() == 4 && equal_but_for_case(text, "true")) return value{1, value_kind::boolean};
    if (text.size() == 5 && equal_but_for_case(text, "false")) return value{0, value_kind::boolean};
    return begins_as_a_date_may(text) ? parse_moment(text, how.dates) : std::nullopt;
  }
  if (const std::optional<double> number = parse_number(text, how.decimal)) return value{*number};
  if (std::ranges::none_of(text, [](char c) { return (c >= '0' && c <= '9') || c == '-'; })) return std::nullopt;
  const std::optional<value> moment = parse_moment(text, how.dates);
  return moment ? moment : parse_amount(text, how.decimal);
}

std::optional<value> parse_any_value(std::string_view text) {
  const std::optional<value> found = parse_value(text, {'.', date_order::day_first});
  return found ? found : parse_value(text, {',', date_order::month_first});
}

}  // namespace tabular

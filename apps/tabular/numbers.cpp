#include "tabular/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace tabular {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

std::optional<double> parse_plain(std::string_view text) {
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.')) return std::nullopt;
  double value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return std::nullopt;
  if (fault == std::errc()) return value;
  return text.find('-') == std::string_view::npos ? HUGE_VAL : 0;
}

/// Without its groups, and with a point for its mark.
std::optional<double> parse_spelled(std::string_view text, char decimal) {
  const std::array<std::string_view, 7> gaps{
      decimal == '.' ? "," : ".", " ", "'", "\u2019", "\u00a0", "\u2009", "\u202f"};
  std::string plain(text.substr(0, leading_digits(text)));
  text.remove_prefix(plain.size());
  const bool may_have_groups = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  // India's groups have two digits, but for the last.
  while (may_have_groups && decimal == '.' && text.size() > 3 && text[0] == ',' && text[3] == ',' &&
         leading_digits(text.substr(1)) == 2) {
    plain += text.substr(1, 2);
    text.remove_prefix(3);
  }
  while (may_have_groups && std::ranges::any_of(gaps, [&](std::string_view gap) { return skip(text, gap); })) {
    if (leading_digits(text) != 3) return std::nullopt;
    plain += text.substr(0, 3);
    text.remove_prefix(3);
  }
  if (skip(text, {&decimal, 1})) plain += '.';
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  return parse_plain(plain.append(text));
}

}  // namespace

std::string in_lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool equal_but_for_case(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, lower, lower); }

bool is_missing(std::string_view text) {
  if (text.empty()) return true;
  if (is_digit(text[0])) return false;
  return std::ranges::any_of(std::array{"?", "na", "n/a", "#n/a", "nan", "null", "<null>", "<na>", "\\n"},
                             [&](const char* word) { return equal_but_for_case(text, word); });
}

std::optional<double> parse_number(std::string_view text, char decimal) {
  const bool negative = skip(text, "-") || skip(text, "\u2212") || skip(text, "\u2013");
  if (!negative) skip(text, "+");
  std::optional<double> size = decimal == '.' ? parse_plain(text) : std::nullopt;
  if (!size) size = parse_spelled(text, decimal);
  return size && negative ? -*size : size;
}

}  // namespace tabular

#include "calc/texts.hpp"

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <stdexcept>

#include "tabular/numbers.hpp"

namespace calc {
namespace {

/// Takes the digits at the front, and `after` them unless the text ends there.
std::optional<unsigned> take_number(std::string_view& text, std::string_view after) {
  std::uint16_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc() || (end != text.end() && after.find(*end) == std::string_view::npos)) return std::nullopt;
  text = {end == text.end() ? end : end + 1, text.end()};
  return number;
}

std::optional<double> time_in(std::string_view text) {
  if (text.ends_with('Z')) text.remove_suffix(1);
  const std::optional<unsigned> hours = take_number(text, ":");
  const std::optional<unsigned> minutes = take_number(text, ":");
  const std::optional<double> seconds = text.empty() ? 0 : tabular::parse_number(text, '.');
  if (!hours || !minutes || !seconds || *minutes > 59 || *seconds < 0 || *seconds >= 60) return std::nullopt;
  return (3600.0 * *hours + 60.0 * *minutes + *seconds) / 86400;
}

}  // namespace

void text_pool::require_fit(std::size_t length) {
  if (length > longest_text) throw std::runtime_error("a text is longer than 1 MiB, which is the limit");
}

cell text_pool::add(std::string_view text) {
  cell& known = recent_[std::hash<std::string_view>()(text) % recent_.size()];
  if (is_text(known) && (*this)[known] == text) return known;
  require_fit(text.size());
  if (bytes_.size() + text.size() > most_bytes) throw std::runtime_error("the texts pass 4 GiB, which is the limit");
  bytes_ += text;
  starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  return known = first_text + static_cast<cell>(size() - 1);
}

std::string_view text_pool::operator[](cell text) const {
  const auto number = static_cast<std::size_t>(text - first_text);
  return std::string_view(bytes_).substr(starts_[number], starts_[number + 1] - starts_[number]);
}

std::optional<double> days_spelled_by(std::string_view text, double day_zero) {
  using namespace std::chrono;
  const bool is_iso = text.find('-') == 4;
  if (!is_iso && text.find('/') > 2) return time_in(text);
  const char* mark = is_iso ? "-" : "/";
  const std::array parts{take_number(text, mark), take_number(text, mark), take_number(text, "T ")};
  const auto [y, m, d] = is_iso ? parts : std::array{parts[2], parts[0], parts[1]};
  const std::optional<double> time = text.empty() ? 0 : time_in(text);
  if (!y || !m || !d || !time || *y < 1000 || *m > 12 || *d > 31) return std::nullopt;
  const year_month_day date(year(static_cast<int>(*y)), month(*m), day(*d));
  if (!date.ok()) return std::nullopt;
  return static_cast<double>((sys_days(date) - sys_days(1899y / 12 / 30)).count()) - day_zero + *time;
}

std::optional<double> number_spelled_by(std::string_view text, double day_zero) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
  if (tabular::equal_but_for_case(text, "true")) return 1;
  if (tabular::equal_but_for_case(text, "false")) return 0;
  const bool is_percent = text.ends_with('%');
  const std::string_view digits =
      is_percent ? text.substr(0, text.size() - 1) : text.substr(text.starts_with('$') ? 1 : 0);
  const std::optional<double> number = tabular::parse_number(digits, '.');
  if (number && std::isfinite(*number)) return is_percent ? *number / 100 : *number;
  return days_spelled_by(text, day_zero);
}

}  // namespace calc

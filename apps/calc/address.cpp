#include "calc/address.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "tabular/numbers.hpp"

namespace calc {
namespace {

bool is_column_letter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

bool take_dollar(std::string_view& word) {
  const bool found = word.starts_with('$');
  if (found) word.remove_prefix(1);
  return found;
}

void append_moved(std::string& to, address at, std::int64_t down, std::int64_t across) {
  const std::int64_t column = at.column + (at.fixes_column || !at.has_column ? 0 : across);
  const std::int64_t row = at.row ? *at.row + (at.fixes_row ? 0 : down) : 0;
  if (column < 0 || column >= most_columns || row < 0 || row >= most_rows) {
    to += "#REF!";
    return;
  }
  if (at.has_column) to.append(at.fixes_column ? 1 : 0, '$').append(column_name(column));
  if (at.row) to.append(at.fixes_row ? 1 : 0, '$').append(std::to_string(row + 1));
}

/// Calls `visit(text, the address that it is)` for each word, quotation and other character.
template <class Visit>
void for_each_part(std::string_view formula, const Visit& visit) {
  for (std::string_view last; !formula.empty();) {
    const bool is_quoted = formula[0] == '"' || formula[0] == '\'';
    const std::string_view part =
        formula.substr(0, is_quoted ? quoted_length(formula) : std::max<std::size_t>(word_length(formula), 1));
    formula.remove_prefix(part.size());
    const std::optional<address> at =
        formula.starts_with('(') || formula.starts_with('!') ? std::nullopt : parse_address(part);
    visit(part, at && (!at->is_whole_line() || formula.starts_with(':') || last == ":") ? at : std::nullopt);
    last = part;
  }
}

}  // namespace

std::optional<address> parse_address(std::string_view word) {
  address at{.column = -1, .fixes_column = take_dollar(word)};
  for (; !word.empty() && is_column_letter(word[0]) && at.column < most_columns; word.remove_prefix(1))
    at.column = (at.column + 1) * 26 + (word[0] | ' ') - 'a';
  if (at.column >= most_columns) return std::nullopt;
  if (at.column < 0) {
    at = {.fixes_row = at.fixes_column, .has_column = false};
  } else if (word.empty()) {
    return at;
  } else {
    at.fixes_row = take_dollar(word);
  }
  std::int64_t row = 0;
  if (std::from_chars(word.begin(), word.end(), row).ptr != word.end() || row < 1 || row > most_rows)
    return std::nullopt;
  at.row = row - 1;
  return at;
}

std::string column_name(std::int64_t column) {
  return (column < 26 ? "" : column_name(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

std::string cell_name(std::int64_t column, std::int64_t row) { return column_name(column) + std::to_string(row + 1); }

std::size_t word_length(std::string_view text) {
  const auto belongs = [](char c) {
    return is_column_letter(c) || (c >= '0' && c <= '9') || c == '$' || c == '_' || c == '.' ||
           static_cast<unsigned char>(c) > 127;
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; (at = text.find(text[0], at)) != std::string_view::npos; at += 2) {
    if (at + 1 == text.size() || text[at + 1] != text[0]) return at + 1;
  }
  return std::string_view::npos;
}

std::vector<std::int64_t> moving_rows_in(std::string_view formula) {
  std::vector<std::int64_t> rows;
  for_each_part(formula, [&](std::string_view /*part*/, const std::optional<address>& at) {
    if (at && at->row && !at->fixes_row) rows.push_back(*at->row);
  });
  return rows;
}

bool refers_to_column(std::string_view formula, std::int64_t column) {
  bool found = false;
  std::int64_t last = 0;
  bool is_after_colon = false;
  for_each_part(formula, [&](std::string_view part, const std::optional<address>& at) {
    if (at) {
      const std::int64_t from = is_after_colon ? last : at->column;
      last = at->column;
      found = found || (std::min(from, last) <= column && column <= std::max(from, last));
    }
    is_after_colon = part == ":";
  });
  return found;
}

std::string copied(std::string_view formula, std::int64_t down, std::int64_t across) {
  std::string result;
  for_each_part(formula, [&](std::string_view part, const std::optional<address>& at) {
    if (at) {
      append_moved(result, *at, down, across);
    } else {
      result += part;
    }
  });
  return result;
}

bool is_volatile(std::string_view formula) {
  constexpr std::array<std::string_view, 4> names{"today", "now", "rand", "randbetween"};
  while (!formula.empty()) {
    const bool is_quoted = formula[0] == '"' || formula[0] == '\'';
    const std::string_view token =
        formula.substr(0, is_quoted ? quoted_length(formula) : std::max<std::size_t>(word_length(formula), 1));
    formula.remove_prefix(token.size());
    const auto is_token = [&](std::string_view name) { return tabular::equal_but_for_case(token, name); };
    if (formula.starts_with('(') && std::ranges::any_of(names, is_token)) return true;
  }
  return false;
}

}  // namespace calc

#include "calc/scanner.hpp"

#include <fmt/format.h>

#include <charconv>

#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {

std::string_view scanner::rest() {
  at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  return text_.substr(at_);
}

bool scanner::take(std::string_view symbol) {
  const bool found = rest().starts_with(symbol);
  if (found) at_ += symbol.size();
  return found;
}

std::string_view scanner::take_word() {
  const std::string_view word = rest().substr(0, word_length(rest()));
  at_ += word.size();
  return word;
}

std::string scanner::take_quoted() {
  const std::size_t length = quoted_length(rest());
  if (length == std::string_view::npos) fail(at_, "this quote is never closed");
  const tabular::field inside{{}, text_.substr(at_ + 1, length - 2), text_[at_]};
  at_ += length;
  return inside.text();
}

std::optional<std::string> scanner::take_sheet() {
  const std::size_t start = at_;
  std::string name = rest().starts_with('\'') ? take_quoted() : std::string(take_word());
  if (take("!")) return name;
  at_ = start;
  return std::nullopt;
}

bool scanner::take_colon() {
  const std::size_t start = at_;
  if (take(":") && !rest().substr(word_length(rest())).starts_with('(')) return true;
  at_ = start;
  return false;
}

cell scanner::take_number() {
  double value = 0;
  const auto [end, fault] = std::from_chars(rest().begin(), text_.end(), value);
  if (fault != std::errc())
    fail(at_, fault == std::errc::result_out_of_range ? "this number is out of range" : "a value is missing here");
  at_ = static_cast<std::size_t>(end - text_.begin());
  return number_cell(value);
}

cell scanner::take_error() {
  for (std::size_t length = 4; length < 8; ++length) {
    const std::optional<cell> found = error_named(rest().substr(0, length));
    if (!found) continue;
    at_ += length;
    // What is left of a reference to a deleted sheet.
    while (found == error::reference && (!take_word().empty() || take(":"))) {
    }
    return *found;
  }
  fail(at_, "there is no such error value");
}

reference scanner::take_array(book& within) {
  std::vector<cell> cells;
  std::size_t width = 0;
  std::size_t rows = 0;
  do {
    do {
      cells.push_back(take_element(within));
    } while (take(","));
    if (++rows == 1) width = cells.size();
    if (cells.size() != rows * width) fail(at_, "the rows of this array differ in length");
  } while (take(";") || take("|"));
  if (width > most_columns) fail(at_, fmt::format("this array has over {} columns, which is the limit", most_columns));
  if (!take("}")) fail(at_, "a closing brace is missing here");
  return written_reference(within, cells, static_cast<std::int64_t>(width));
}

cell scanner::take_element(book& within) {
  if (rest().starts_with('"')) return within.texts.add(take_quoted());
  if (rest().starts_with('#')) return take_error();
  if (take("+") || rest().find_first_of("-0123456789.") == 0) return take_number();
  const std::size_t at = at_;
  const std::string word = tabular::in_lower_case(take_word());
  if (word != "true" && word != "false") fail(at, "an array in braces holds only constants");
  take("()");
  return within.truth(word == "true");
}

}  // namespace calc

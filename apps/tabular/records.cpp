#include "tabular/records.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tabular {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

bool is_punctuation(char c) { return c == ',' || c == '{' || c == '}'; }

std::int64_t line_ends_in(std::string_view text) {
  const std::int64_t feeds = std::ranges::count(text, '\n');
  return feeds != 0 ? feeds : std::ranges::count(text, '\r');
}

}  // namespace

std::string field::text() const {
  if (escape == 0) return std::string(core);
  std::string result;
  for (std::size_t at = 0; at < core.size(); ++at)
    result += core[at] == escape && at + 1 < core.size() ? core[++at] : core[at];
  return result;
}

bool record_reader::is_padding(char c) const {
  return c == ' ' || (c == '\t' && form_.separator != '\t') || (form_.skips_punctuation && is_punctuation(c));
}

bool record_reader::ends_field(std::size_t at) const {
  if (at == rest_.size()) return true;
  const char c = rest_[at];
  return c == form_.separator || c == '\n' || c == '\r' || (c == '\t' && form_.separator == blanks) ||
         (form_.is_arff && (c == '%' || (form_.skips_punctuation && is_punctuation(c))));
}

std::size_t record_reader::after_padding(std::size_t at) const {
  while (at < rest_.size() && is_padding(rest_[at])) ++at;
  return at;
}

std::size_t record_reader::take_quoted(std::size_t start) {
  const std::size_t open = after_padding(start);
  const char quote = open < rest_.size() ? rest_[open] : '\0';
  if (quote != '"' && (quote != '\'' || !form_.is_arff)) return nowhere;
  const char escape = form_.is_arff ? '\\' : quote;
  bool has_escapes = false;
  std::size_t close = open + 1;
  for (; close < rest_.size(); ++close) {
    if (rest_[close] == escape && close + 1 < rest_.size() && (form_.is_arff || rest_[close + 1] == quote)) {
      has_escapes = true;
      ++close;
    } else if (rest_[close] == quote) {
      break;
    }
  }
  const std::string_view inside = rest_.substr(open + 1, close - open - 1);
  const std::size_t end = close == rest_.size() || form_.separator == blanks ? close + 1 : after_padding(close + 1);
  if (close == rest_.size() || !ends_field(end)) {
    // Quotes that close within the line, as in `"Iris" data`, are a part of the text.
    if (close == rest_.size() || line_ends_in(inside) != 0) unclosed_ = fields_.size() + 1;
    return nowhere;
  }
  line_ += line_ends_in(inside);
  fields_.push_back(
      {rest_.substr(start, end - start), form_.is_arff ? inside : trimmed(inside), has_escapes ? escape : '\0'});
  return end;
}

std::size_t record_reader::take_plain(std::size_t start) {
  std::size_t end = start;
  if (form_.separator == blanks || form_.is_arff) {
    while (!ends_field(end)) ++end;
  } else {
    // Most of the time of reading a table is spent here.
    const auto ends = [separator = form_.separator](char c) { return c == separator || c == '\n' || c == '\r'; };
    end = static_cast<std::size_t>(std::find_if(rest_.begin() + start, rest_.end(), ends) - rest_.begin());
  }
  const std::string_view typed = rest_.substr(start, end - start);
  fields_.push_back({typed, trimmed(typed)});
  return end;
}

bool record_reader::next() {
  if (rest_.empty()) return false;
  fields_.clear();
  unclosed_ = 0;
  current_.line = line_;
  std::size_t at = 0;
  for (;; ++at) {
    if (form_.separator == blanks) at = after_padding(at);
    if (form_.separator == blanks && ends_field(at)) break;
    const std::size_t quoted_end = take_quoted(at);
    at = quoted_end == nowhere ? take_plain(at) : quoted_end;
    if (at == rest_.size() || (rest_[at] != form_.separator && !is_padding(rest_[at]))) break;
  }
  while (at < rest_.size() && rest_[at] != '\n' && rest_[at] != '\r') ++at;
  at = std::min(at + (rest_.substr(at, 2) == "\r\n" ? 2 : 1), rest_.size());
  current_.typed = rest_.substr(0, at);
  rest_.remove_prefix(at);
  ++line_;
  return true;
}

std::size_t record_reader::filled_width() const {
  std::size_t width = fields_.size();
  while (width > 0 && fields_[width - 1].core.empty()) --width;
  return width;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 40;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace tabular

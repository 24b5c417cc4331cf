#include "tabular/field_output.hpp"

#include <algorithm>

#include "tabular/values.hpp"

namespace tabular {

bool needs_guard(std::string_view text) {
  if (text.empty() || text[0] > '@') return false;
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  // A sign alone is no formula.
  return text.size() > 1 && std::string_view("=+-@").find(text[0]) != std::string_view::npos;
}

void append_quoted(std::string& to, std::string_view text) {
  to += '"';
  for (const char c : text) to.append(c == '"' ? 2 : 1, c);
  to += '"';
}

std::string as_field(std::string_view word) {
  if (word.find_first_of(",;\t\r\n\"") == std::string_view::npos) return std::string(word);
  std::string text;
  append_quoted(text, word);
  return text;
}

std::string as_guarded_field(std::string_view word) {
  return needs_guard(word) && !is_value(word) ? as_field(std::string(1, '\'').append(word)) : as_field(word);
}

}  // namespace tabular

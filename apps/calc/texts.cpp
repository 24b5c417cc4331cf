#include "calc/texts.hpp"

#include <cmath>
#include <stdexcept>

namespace calc {

void text_pool::require_fit(std::size_t length) {
  if (length > longest_text) throw std::runtime_error("a text is longer than 1 MiB, which is the limit");
}

cell text_pool::add(std::string_view text) {
  const std::size_t hash = std::hash<std::string_view>()(text);
  recent_text& known = recent_[hash % recent_.size()];
  if (known.hash == hash && is_text(known.text) && (*this)[known.text] == text) return known.text;
  require_fit(text.size());
  if (bytes_.size() + text.size() > most_bytes) throw std::runtime_error("the texts pass 4 GiB, which is the limit");
  bytes_ += text;
  starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  known = {hash, first_text + static_cast<cell>(size() - 1)};
  return known.text;
}

std::string_view text_pool::operator[](cell text) const {
  const auto number = static_cast<std::size_t>(text - first_text);
  return std::string_view(bytes_).substr(starts_[number], starts_[number + 1] - starts_[number]);
}

std::optional<tabular::value> typed_value(std::string_view text, tabular::notation how) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
  std::optional<tabular::value> read = tabular::parse_value(text, {'.', how.dates});
  if (!read && how.decimal != '.') read = tabular::parse_value(text, how);
  return read && std::isfinite(read->number) ? read : std::nullopt;
}

}  // namespace calc

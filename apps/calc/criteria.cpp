#include "calc/criteria.hpp"

#include <fmt/format.h>
#include <unicode/regex.h>

#include "calc/operands.hpp"
#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

using patterns = text_rules::patterns;

constexpr std::size_t most_fits = std::size_t{1} << 28;

icu::UnicodeString in_utf16(std::string_view text) { return icu::UnicodeString::fromUTF8(std::string(text)); }

bool is_pattern(std::string_view text, const text_rules& rules) {
  if (!rules.matches_whole_cells) return !text.empty();
  return rules.criteria != patterns::none &&
         text.find_first_of(rules.criteria == patterns::wildcards ? "*?~" : "?*+.[]^$\\<>(){}|") !=
             std::string_view::npos;
}

/// In wildcards, `~` makes the next of `*?~` stand for itself.
std::string as_regex(std::string_view text, patterns style) {
  if (style == patterns::regular_expressions) return std::string(text);
  std::string regex;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (style == patterns::wildcards && (text[at] == '*' || text[at] == '?')) {
      regex += text[at] == '*' ? ".*" : ".";
      continue;
    }
    if (style == patterns::wildcards && text[at] == '~' && text.find_first_of("*?~", at + 1) == at + 1) ++at;
    const auto byte = static_cast<unsigned char>(text[at]);
    regex += byte < 128 ? fmt::format("\\x{:02x}", byte) : std::string(1, text[at]);
  }
  return regex;
}

/// Appends whether each of the book's texts fits the pattern. Only the `wanted` ones are tried.
void append_fits(std::vector<std::uint8_t>& to, const book& within, std::string_view pattern,
                 std::span<const cell> wanted) {
  if (to.size() + within.texts.size() > most_fits)
    throw std::runtime_error(fmt::format("its patterns times the book's texts pass {}, which is the limit", most_fits));
  const std::size_t start = to.size();
  to.resize(start + within.texts.size());
  UErrorCode status = U_ZERO_ERROR;
  icu::RegexMatcher matcher(in_utf16(as_regex(pattern, within.rules.criteria)), UREGEX_CASE_INSENSITIVE | UREGEX_DOTALL,
                            status);
  constexpr int about_a_second = 5000;
  matcher.setTimeLimit(about_a_second, status);
  for (const cell text : wanted) {
    if (U_FAILURE(status) != 0) break;
    const icu::UnicodeString subject = in_utf16(within.texts[text]);
    matcher.reset(subject);
    to[start + static_cast<std::size_t>(text - first_text)] =
        static_cast<std::uint8_t>(within.rules.matches_whole_cells ? matcher.matches(status) : matcher.find(status));
  }
  if (U_FAILURE(status) != 0)
    throw std::runtime_error(
        fmt::format("the pattern {} cannot be used ({})", tabular::shown(pattern), u_errorName(status)));
}

}  // namespace

std::optional<std::int64_t> relation_spelled_by(std::string_view text) {
  // In the order of their bits.
  constexpr std::array<std::string_view, 6> spellings{"<", "=", "<=", ">", "<>", ">="};
  const auto* found = std::ranges::find(spellings, text);
  return found == spellings.end() ? std::nullopt : std::optional(found - spellings.begin() + 1);
}

criteria_table::criteria_table(const book& within, text_tables& texts, const expression& source, row_span rows)
    : texts_(texts) {
  if (is_joined(source)) joined_ = relation_spelled_by(within.texts[source.arguments[0].constant]);
  known_ = texts.reaching(joined_ ? source.arguments[1] : source, rows);
  entries_.reserve(known_.size());
  for (const cell text : known_) entries_.push_back(read(within, within.texts[text]));
}

criteria_table::entry criteria_table::read(const book& within, std::string_view text) {
  std::optional<std::int64_t> spelled = joined_;
  for (const std::size_t length : {2U, 1U}) {
    if (spelled || text.size() < length) continue;
    spelled = relation_spelled_by(text.substr(0, length));
    if (spelled) text.remove_prefix(length);
  }
  entry made{spelled.value_or(relation::equal), first_text};
  const bool is_equation = made.wanted == relation::equal || made.wanted == relation::unequal;
  if (text.empty() && is_equation) return {made.wanted, empty, spelled ? -1 : texts_.rank_of(text)};
  if (text == "*" && is_equation && within.rules.criteria == patterns::wildcards)
    return {made.wanted == relation::equal ? relation::unequal : relation::equal, empty};
  const bool spells_true = tabular::equal_but_for_case(text, "true");
  if (within.follows_excel && (spells_true || tabular::equal_but_for_case(text, "false")))
    return {made.wanted, within.truth(spells_true)};
  if (const std::optional<double> number = number_spelled_by(text, within.day_zero())) {
    made.operand = number_cell(*number);
    if (!is_equation) return made;
  } else if (is_equation && is_pattern(text, within.rules)) {
    made.pattern = std::ssize(fits_);
    append_fits(fits_, within, text, texts_.in_use());
    return made;
  } else if (is_equation) {
    made.operand = error_named(text).value_or(first_text);
  }
  made.rank = texts_.rank_of(text);
  return made;
}

criterion::criterion(const criteria_table& table, const value& given)
    : table_(table),
      wanted_(table.joined_.value_or(relation::equal)),
      operand_(given.number, table.joined_ ? given.tag : select(given.is_empty(), 0, given.tag), may_be::anything) {
  // Texts come after an empty cell.
  if (table.joined_ && table.joined_ != relation::equal && table.joined_ != relation::unequal)
    rank_ = select(given.is_empty(), 0, -1);
  if (table.known_.empty() || (given.may & may_be::text) == 0) return;
  const yoke::view<const cell> known(table.known_.data(), table.known_.size());
  i64 at;
  for (std::size_t step = std::bit_floor(known.size()); step > 0; step /= 2) {
    const i64 further = min(at + static_cast<std::int64_t>(step), std::ssize(table.known_) - 1);
    at = select(known[further] <= given.tag, further, at);
  }
  const auto of_text = [&](std::int64_t criteria_table::entry::* field, const i64& otherwise) {
    const yoke::view<const criteria_table::entry> entries(table.entries_.data(), table.entries_.size());
    return select(given.is_text(), entries.field(field)[at], otherwise);
  };
  wanted_ = of_text(&criteria_table::entry::wanted, wanted_);
  operand_ = value::unpack(of_text(&criteria_table::entry::operand, operand_.packed()), may_be::anything);
  rank_ = of_text(&criteria_table::entry::rank, rank_);
  pattern_ = of_text(&criteria_table::entry::pattern, -1);
}

boolean criterion::is_met_by(const value& content) const {
  const auto outcome = [](const auto& gap) {
    return select(gap == 0, relation::equal, select(gap < 0, relation::less, relation::greater));
  };
  const boolean is_equation = wanted_ == relation::equal || wanted_ == relation::unequal;
  const i64 of_tags = select(content.tag == operand_.tag && !operand_.is_text() && is_equation, relation::equal, 0);
  i64 found = select(content.is_number() && operand_.is_number(), outcome(difference(content.number, operand_.number)),
                     of_tags);
  if ((content.may & may_be::text) != 0 && (!table_.known_.empty() || table_.joined_)) {
    found = select(content.is_text() && rank_ >= 0, outcome(table_.texts_.rank(content, false) - rank_), found);
    if (!table_.fits_.empty()) {
      const yoke::view<const std::uint8_t> fits(table_.fits_.data(), table_.fits_.size());
      const boolean applies = content.is_text() && pattern_ >= 0;
      found = select(applies && fits[select(applies, pattern_ + (content.tag - first_text), 0)] != 0, relation::equal,
                     found);
    }
  }
  return select(wanted_ == relation::unequal, found != relation::equal, (found & wanted_) != 0);
}

}  // namespace calc

#include "calc/criteria.hpp"

#include <fmt/format.h>
#include <unicode/regex.h>

#include "calc/operands.hpp"
#include "tabular/numbers.hpp"
#include "tabular/records.hpp"

namespace calc {
namespace {

using patterns = text_rules::patterns;

constexpr std::int64_t most_tries = std::int64_t{1} << 28;

/// Longer ones are ids, which a double might not tell apart.
std::optional<double> short_number_in(std::string_view text, const book& within) {
  const std::optional<tabular::value> read = text.size() <= 15 ? within.value_spelled_by(text) : std::nullopt;
  return read && read->kind != tabular::value_kind::boolean ? std::optional(read->number) : std::nullopt;
}

std::size_t first_special(std::string_view text, patterns style) {
  if (style == patterns::none) return std::string_view::npos;
  return text.find_first_of(style == patterns::wildcards ? "*?~" : "?*+.[]^$\\<>(){}|");
}

bool is_pattern(std::string_view text, const criteria_rules& rules) {
  return rules.matches_whole_cells ? first_special(text, rules.patterns) != std::string_view::npos : !text.empty();
}

/// What all texts that fit a pattern begin with.
std::string_view stem_of(std::string_view pattern, const criteria_rules& rules) {
  if (!rules.matches_whole_cells) return "";
  std::size_t length = first_special(pattern, rules.patterns);
  if (rules.patterns == patterns::regular_expressions) {
    if (length == 0 || pattern.find('|') != std::string_view::npos) return "";
    // What follows the last character may make it optional.
    if (pattern[length] != '.') --length;
    while (length > 0 && U8_IS_TRAIL(pattern[length])) --length;
  }
  return pattern.substr(0, length);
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

/// The contents of a cell in all of a formula's `rows`, rising, but for errors.
std::vector<cell> contents_of(const book& within, const reference& single, row_span rows) {
  std::vector<cell> found;
  const row_span reach = single.reach(rows);
  const std::span<const column> columns = columns_in(within, single);
  for (std::int64_t row = reach.first; row < reach.last; ++row) {
    const bool has_cell = !columns.empty() && row < std::ssize(columns[0].cells);
    const cell content = has_cell ? columns[0].cells[static_cast<std::size_t>(row)] : empty;
    if (!is_error(content)) found.push_back(content);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::string composed(const book& within, const expression& joining, cell content) {
  std::string text(within.texts[joining.arguments[0].constant]);
  if (is_text(content)) text += within.texts[content];
  if (is_number(content)) text += fmt::format("{:.15G}", number_in(content));
  if (is_truth(content)) text += content == true_cell ? "TRUE" : "FALSE";
  return text.append(within.texts[joining.arguments[2].constant]);
}

}  // namespace

std::optional<std::int64_t> relation_spelled_by(std::string_view text) {
  // In the order of their bits.
  constexpr std::array<std::string_view, 6> spellings{"<", "=", "<=", ">", "<>", ">="};
  const auto* found = std::ranges::find(spellings, text);
  return found == spellings.end() ? std::nullopt : std::optional(found - spellings.begin() + 1);
}

criteria_table::criteria_table(const book& within, text_tables& texts, const expression& source, row_span rows,
                               criteria_rules rules)
    : book_(within), texts_(texts), rules_(rules), is_composed_(is_composed(source)) {
  if (is_joined(source) && !is_composed_) joined_ = relation_spelled_by(within.texts[source.arguments[0].constant]);
  const expression& operand = operand_of_criterion(source);
  const std::vector<cell> sources =
      is_composed_ ? contents_of(within, operand.target, rows) : texts.reaching(operand, rows);
  const bool is_equation = !joined_ || joined_ == relation::equal || joined_ == relation::unequal;
  const text_keys usual = is_equation && !rules.need_order ? text_keys::equality : text_keys::order;
  for (std::size_t k = 0; k < sources.size();) {
    const text_keys before = keys_;
    const cell given = sources[k++];
    const std::optional<entry> special =
        is_composed_ ? read(composed(within, source, given), empty) : read(within.texts[given], given);
    if (!special) require(usual);
    if (before == text_keys::equality && keys_ == text_keys::order) {
      // The keys so far are of the wrong kind.
      k = plain_texts_ = 0;
      known_.clear();
      entries_.clear();
    } else if (special) {
      known_.push_back(given);
      entries_.push_back(*special);
    } else {
      ++plain_texts_;
    }
  }
  reads_numbers_ = rules.is_excel && !rules.are_sought && joined_.value_or(relation::equal) == relation::equal &&
                   std::ranges::all_of(entries_, [](const entry& each) {
                     return each.wanted == relation::equal && each.pattern < 0 && each.further == 0;
                   });
  if (rules.is_excel && !rules.are_sought && !is_joined(source) && !reads_numbers_ &&
      operand.is == expression::form::single)
    add_twins_of_numbers(contents_of(within, operand.target, rows));
}

/// Where other criteria must tell numbers from texts, a number is still met by the text of its own digits.
void criteria_table::add_twins_of_numbers(std::span<const cell> contents) {
  const std::span numbers(contents.begin(), std::ranges::find_if_not(contents, is_number));
  std::vector<entry> added;
  for (const cell number : numbers)
    added.push_back(
        {.operand = number, .twin = key_of_text(empty, fmt::format("{}", number_in(number)), text_keys::equality)});
  known_.insert(known_.begin(), numbers.begin(), numbers.end());
  entries_.insert(entries_.begin(), added.begin(), added.end());
}

i64 criteria_table::key_of(const value& content) const {
  i64 key = texts_.key(content, keys_);
  if (!reads_numbers_ || (content.may & may_be::text) == 0) return key;
  const value number = texts_.read(content, short_number_in);
  return select(number.is_error(), key, flipped(number.packed()));
}

void criteria_table::require(text_keys least) {
  keys_ = std::max(keys_, least);
  // They cannot be made while a kernel is traced.
  if (keys_ == text_keys::order) {
    texts_.dictionary();
  } else {
    texts_.classes();
  }
}

std::int64_t criteria_table::key_of_text(cell source, std::string_view text, text_keys least) {
  require(rules_.need_order ? text_keys::order : least);
  const auto key_in = [&](const auto& ranked) {
    return first_text +
           (is_text(source) ? ranked.ranks()[static_cast<std::size_t>(source - first_text)] : ranked.rank_of(text));
  };
  return keys_ == text_keys::order ? key_in(texts_.dictionary()) : key_in(texts_.classes());
}

bool criteria_table::are_equations() const {
  const auto spans = std::ranges::count_if(
      entries_, [](const entry& each) { return each.wanted != relation::equal || each.further > 1; });
  return joined_.value_or(relation::equal) == relation::equal &&
         2 * static_cast<std::size_t>(spans) <= entries_.size() + plain_texts_;
}

std::optional<criteria_table::entry> criteria_table::read(std::string_view text, cell source) {
  // Most sought texts are just that, and there may be millions.
  if (rules_.are_sought && is_text(source) && !is_pattern(text, rules_) &&
      text.substr(0, 1).find_first_of("-0123456789") != 0)
    return std::nullopt;
  std::optional<std::int64_t> spelled = joined_;
  for (const std::size_t length : {2U, 1U}) {
    if (spelled || rules_.are_sought || text.size() < length) continue;
    spelled = relation_spelled_by(text.substr(0, length));
    if (!spelled) continue;
    text.remove_prefix(length);
    source = empty;
  }
  const std::int64_t wanted = spelled.value_or(relation::equal);
  const bool is_equation = wanted == relation::equal || wanted == relation::unequal;
  const auto key = [&] { return key_of_text(source, text, is_equation ? text_keys::equality : text_keys::order); };
  if (text.empty() && is_equation && !rules_.are_sought)
    return entry{.wanted = wanted, .operand = empty, .twin = spelled ? no_key : first_text};
  if (text == "*" && is_equation && rules_.patterns == patterns::wildcards) {
    if (rules_.is_excel) return entry{wanted, first_text, first_error - 1 - first_text};
    return entry{wanted == relation::equal ? relation::unequal : relation::equal, empty};
  }
  const bool spells_true = tabular::equal_but_for_case(text, "true");
  if (rules_.is_excel && !rules_.are_sought && (spells_true || tabular::equal_but_for_case(text, "false")))
    return entry{wanted, book_.truth(spells_true)};
  // Calc's lookups compare a text with the digits that a number shows. Excel's never do.
  const auto read = rules_.are_sought && rules_.is_excel ? std::nullopt : book_.value_spelled_by(text);
  // To Excel a text both equals the number that it spells, and differs from it.
  const bool has_twin = rules_.is_excel ? wanted == relation::equal : is_equation;
  if (read && (!rules_.are_sought || fmt::format("{}", read->number) == text))
    return entry{.wanted = wanted, .operand = number_cell(read->number), .twin = has_twin ? key() : no_key};
  if (rules_.are_stems && !spelled) return read_pattern(wanted, std::string(text) + '*');
  if (is_equation && is_pattern(text, rules_)) return read_pattern(wanted, text);
  if (const std::optional<cell> failure = is_equation && !rules_.are_sought ? error_named(text) : std::nullopt)
    return entry{.wanted = wanted, .operand = *failure, .twin = key()};
  return is_text(source) ? std::nullopt : std::optional(entry{wanted, key()});
}

criteria_table::entry criteria_table::read_pattern(std::int64_t wanted, std::string_view pattern) {
  require(text_keys::order);
  const collation& dictionary = texts_.dictionary();
  // No character sorts after U+FFFF.
  const std::string stem(stem_of(pattern, rules_));
  const std::int64_t first = (dictionary.rank_of(stem) + 1) / 2;
  const std::int64_t last = dictionary.rank_of(stem + "\uFFFF") / 2;
  tries_ += last + 1 - first;
  if (tries_ > most_tries)
    throw std::runtime_error(
        fmt::format("its patterns times the book's texts pass {}, which is the limit", most_tries));
  UErrorCode status = U_ZERO_ERROR;
  icu::RegexMatcher matcher(icu::UnicodeString::fromUTF8(as_regex(pattern, rules_.patterns)),
                            UREGEX_CASE_INSENSITIVE | UREGEX_DOTALL, status);
  constexpr int about_a_second = 5000;
  matcher.setTimeLimit(about_a_second, status);
  std::vector<std::uint8_t> fits;
  for (std::int64_t k = first; k <= last && U_FAILURE(status) == 0; ++k) {
    const icu::UnicodeString subject = icu::UnicodeString::fromUTF8(dictionary.text_of(2 * k));
    matcher.reset(subject);
    fits.push_back(
        static_cast<std::uint8_t>(rules_.matches_whole_cells ? matcher.matches(status) : matcher.find(status)));
  }
  if (U_FAILURE(status) != 0)
    throw std::runtime_error(
        fmt::format("the pattern {} cannot be used ({})", tabular::shown(pattern), u_errorName(status)));
  return {wanted, first_text + 2 * first, 2 * (last - first), no_key, fits_.append(fits)};
}

criterion::criterion(const criteria_table& table, const value& given, const boolean& is_literal) : table_(&table) {
  using entry = criteria_table::entry;
  i64 wanted = table.joined_.value_or(relation::equal);
  i64 key = table.is_composed_ ? given.tag : table.key_of(given);
  i64 further;
  // An empty cell is 0 as a criterion, itself after = or <>, and "" after the other relations.
  if (!table.rules_.are_sought && table.joined_ != relation::equal && table.joined_ != relation::unequal)
    key = select(given.is_empty(), table.joined_ ? first_text : 0, key);
  if (!table.known_.empty() && (table.is_composed_ || (given.may & may_be::text) != 0)) {
    const i64 at = min(count_below(table.known_, given.packed()), std::ssize(table.known_) - 1);
    const boolean is_special =
        reading(table.known_)[at] == given.packed() && (table.is_composed_ ? boolean(true) : !is_literal);
    const auto field = [&](std::int64_t entry::* which, const i64& otherwise) {
      return select(is_special, reading(table.entries_).field(which)[at], otherwise);
    };
    wanted = field(&entry::wanted, wanted);
    key = flipped(field(&entry::operand, flipped(key)));
    further = field(&entry::further, 0);
    twin_ = field(&entry::twin, twin_);
    pattern_ = field(&entry::pattern, pattern_);
  }
  const key_span equal = table.rules_.are_sought && table.rules_.is_excel ? key_span{key, key} : key_span::around(key);
  const key_span kind = key_span::of_kind(key);
  is_negated_ = wanted == relation::unequal;
  const auto wants = [&](std::int64_t outcome) {
    return (select(is_negated_, relation::equal, wanted) & outcome) != 0;
  };
  keys_.low = select(wants(relation::less), kind.low, select(wants(relation::equal), equal.low, equal.high + 1));
  keys_.high =
      select(wants(relation::greater), kind.high, select(wants(relation::equal), equal.high + further, equal.low - 1));
}

verdict criterion::among(const key_span& keys) const {
  const key_span shared{max(keys.low, keys_.low), min(keys.high, keys_.high)};
  boolean any = shared.low <= shared.high;
  boolean all = keys.low >= keys_.low && keys.high <= keys_.high;
  if (table_->has_patterns()) {
    // Texts have every second key.
    const boolean applies = any && pattern_ >= 0;
    const i64 first = select(applies, (shared.low - keys_.low) >> 1, 0);
    const i64 last = select(applies, ((shared.high - keys_.low) >> 1) + 1, 0);
    const i64 run = max(pattern_, 0);
    const i64 fitting = table_->fits_.ones_before(run, last) - table_->fits_.ones_before(run, first);
    any = any && (!applies || fitting > 0);
    all = all && fitting == last - first;
  }
  if (!table_->known_.empty()) {
    any = any || keys.holds(twin_);
    all = all || (keys.low == twin_ && keys.high == twin_);
  }
  return {select(is_negated_, !all, any), select(is_negated_, !any, all)};
}

i64 criterion::count_among(const i64& all, const std::function<i64(const i64&)>& below) const {
  const auto count_in = [&](const key_span& keys) {
    const i64 up_to = below(keys.high + 1);
    return max(up_to - below(keys.low), 0);
  };
  i64 count = count_in(keys_);
  if (!table_->known_.empty()) count += count_in({twin_, twin_});
  return select(is_negated_, all - count, count);
}

}  // namespace calc

#include "tabular/converter.hpp"

#include <fmt/format.h>

#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace tabular {

converter::converter(const source& file, column& own, bool is_label)
    : file_(&file),
      column_(&own),
      is_label_(is_label),
      notation_(file.shape().spelling.of(own.position)),
      known_words_(own.words.size()),
      minds_case_(file.shape().rules.minds_case) {
  const sheet& shape = file.shape();
  if (!own.is_nominal) shape.spelling.require_certain(own.position);
  for (std::size_t code = 0; code < own.words.size(); ++code) {
    codes_.emplace(own.words[code], code);
    folded_codes_.emplace(folded(own.words[code]), code);
  }
  if (own.position >= shape.declared.size()) return;
  const std::vector<std::string>& declared = shape.declared[own.position].values;
  for (const std::string& word : declared) allowed_.insert(folded(word));
  minds_case_ = minds_case_ || allowed_.size() < declared.size();
}

bool converter::is_gap(const field& cell) const {
  if (!file_->shape().is_gap(position(), cell)) return false;
  const auto known = codes_.find(std::string(cell.core));
  return cell.core == gap_word || known == codes_.end() || known->second >= known_words_;
}

float converter::gap() {
  column_->has_gaps = true;
  return column_->is_nominal ? code_of(std::string(gap_word)) : NAN;
}

float converter::operator()(std::size_t row, double number) {
  if (column_->is_nominal) return code_of(fmt::format("{}", number + 0.0));
  if (std::abs(number) > largest_number) refuse(row, fmt::format("{}, and the limit is ±{}.", number, largest_number));
  return static_cast<float>(number - column_->origin);
}

float converter::operator()(std::size_t row, const field& cell) {
  if (!column_->is_nominal) {
    const std::optional<value> read = parse_value(cell.core, notation_);
    if (!read) refuse_word(row, cell);
    return (*this)(row, read->number);
  }
  const std::string word = cell.text();
  if (!allowed_.empty() && !codes_.contains(word) && !allowed_.contains(folded(word)))
    refuse(row, shown(word) + ", which its @attribute does not list.");
  // 1 and 1.0 are one class. Longer numbers are codes, which a double might not tell apart.
  const std::optional<double> number = parse_number(word, notation_.decimal);
  return number && word.size() <= 15 ? (*this)(row, *number) : code_of(word);
}

float converter::code_of(const std::string& word) {
  if (const auto known = codes_.find(word); known != codes_.end()) return static_cast<float>(known->second);
  std::size_t code = column_->words.size();
  if (!minds_case_) code = folded_codes_.try_emplace(folded(word), code).first->second;
  if (code == column_->words.size()) {
    column_->words.push_back(word);
  } else if (!first_merged_ && code >= known_words_) {
    first_merged_ = {word, code};
  }
  codes_.emplace(word, code);
  return static_cast<float>(code);
}

void converter::tell_of_merged_words(std::vector<std::string>& notices) const {
  if (!first_merged_) return;
  notices.push_back(fmt::format("{}: in {}, {} and {} are one word. Give --match-case if they are two.",
                                file_->shape().name, file_->shape().describe(position()),
                                shown(column_->words[first_merged_->second]), shown(first_merged_->first)));
}

void converter::refuse(std::size_t row, std::string_view what) const {
  throw file_->fault(row, fmt::format("{} has {}", file_->shape().describe(position()), what));
}

void converter::refuse_word(std::size_t row, const field& cell) const {
  if (parse_value(cell.core, {notation_.decimal == '.' ? ',' : '.', notation_.dates}))
    refuse(row, fmt::format("{}, but the file's decimal mark is '{}'.\nCorrect it, or give --decimal.",
                            shown(cell.core), notation_.decimal));
  if (is_value(cell.core))
    refuse(row, fmt::format("{}, whose day and month are not in the order of the other dates.\nCorrect it, or give "
                            "--dates.",
                            shown(cell.core)));
  const bool may_be_header = row == 0 && file_->shape().names.empty();
  refuse(row, fmt::format("{} where a number should be.\nCorrect it, name it in --missing-words, or give {}.",
                          shown(cell.core),
                          may_be_header ? "--header if this line is one"
                          : is_label_   ? "another --label"
                                        : "--ignore or --nominal for the column"));
}

}  // namespace tabular

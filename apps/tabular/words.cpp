#include "tabular/words.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>

#include "tabular/field_output.hpp"
#include "tabular/numbers.hpp"

namespace tabular {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 128; });
}

}  // namespace

std::string case_folded(std::string_view text) {
  if (is_ascii(text)) return in_lower_case(text);
  std::string result;
  return icu::UnicodeString::fromUTF8(text).foldCase().toUTF8String(result);
}

std::string folded(std::string_view word) {
  // An apostrophe keeps a spreadsheet from running a word such as +ve, and is no part of it.
  if (needs_guard(word)) word.remove_prefix(word.find_first_not_of('\''));
  if (is_ascii(word)) return case_folded(word);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2& composer = *icu::Normalizer2::getNFCInstance(status);
  std::string result;
  return composer.normalize(icu::UnicodeString::fromUTF8(case_folded(word)), status).toUTF8String(result);
}

}  // namespace tabular

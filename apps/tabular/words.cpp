#include "tabular/words.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>

#include "tabular/numbers.hpp"

namespace tabular {

std::string folded(std::string_view word) {
  // An apostrophe keeps a spreadsheet from running a word such as +ve, and is no part of it.
  if (word.size() > 2 && word[0] == '\'' && std::string_view("=+-@").find(word[1]) != std::string_view::npos)
    word.remove_prefix(1);
  if (std::ranges::all_of(word, [](char c) { return static_cast<unsigned char>(c) < 128; })) return in_lower_case(word);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2& composer = *icu::Normalizer2::getNFCInstance(status);
  std::string result;
  return composer.normalize(icu::UnicodeString::fromUTF8(std::string(word)).foldCase(), status).toUTF8String(result);
}

}  // namespace tabular

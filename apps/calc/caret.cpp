#include "calc/caret.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace calc {

std::string with_caret(std::string_view text, std::size_t at) {
  constexpr std::size_t margin = 60;
  const auto continues = [](char c) { return (c & 0xC0) == 0x80; };
  std::size_t from = at - std::min(at, margin);
  std::size_t to = std::min(text.size(), at + margin);
  while (from < at && continues(text[from])) ++from;
  while (to > at && to < text.size() && continues(text[to])) --to;
  std::string line =
      (from > 0 ? "..." : "") + std::string(text.substr(from, to - from)) + (to < text.size() ? "..." : "");
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  const auto before =
      static_cast<std::size_t>(std::ranges::count_if(text.substr(from, at - from), std::not_fn(continues)));
  return fmt::format("  {}\n  {:>{}}", line, '^', before + (from > 0 ? 4 : 1));
}

}  // namespace calc

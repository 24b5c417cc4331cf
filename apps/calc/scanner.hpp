#pragma once

#include "calc/references.hpp"

namespace calc {

struct syntax_error {
  std::size_t at;
  std::string cause;
};

/// Takes the words, symbols and constants of a formula from the left, and the spaces before them. Throws a
/// `syntax_error`.
class scanner {
 protected:
  explicit scanner(std::string_view text) : text_(text) {}

  [[noreturn]] static void fail(std::size_t at, std::string cause) { throw syntax_error{at, std::move(cause)}; }

  std::string_view rest();
  bool take(std::string_view symbol);
  std::string_view take_word();
  std::string take_quoted();
  /// With its `!`.
  std::optional<std::string> take_sheet();
  /// That of a range, unless a call follows it.
  bool take_colon();

  cell take_number();
  cell take_error();
  /// After its opening brace. Commas part its columns, and semicolons or bars its rows.
  reference take_array(book& within);

  std::string_view text_;
  std::size_t at_ = 0;

 private:
  cell take_element(book& within);
};

}  // namespace calc

#pragma once

// Printing and assertions, for finding a kernel's faults on any device.

#include <array>
#include <yoke/var.hpp>

namespace yoke {
namespace detail {

/// A string literal, with the line that it was written on.
struct literal {
  consteval literal(const char* characters, const char* file = __builtin_FILE(), int line = __builtin_LINE())
      : text(characters), where{file, line} {}

  const char* text;
  site where;
};

void record_print(const literal& format, std::span<const operand> values);
void record_assertion(operand condition, const literal& message);

}  // namespace detail

/// Prints numbers to standard output, with a format as for std::format. The text appears when the launch ends, in the
/// order of the items. A launch shows at most 1,000 calls.
template <class... Values>
void print(detail::literal format, const Values&... values) {
  static_assert(
      (detail::value<Values> && ...),
      "yoke::print takes numbers - give a struct's or a vec's members one by one, and put text in the format");
  detail::record_print(format, std::array<detail::operand, sizeof...(Values)>{detail::operand_of(values)...});
}

/// Ends the item unless `condition` holds. The launch then throws assertion_error, with the message and the lowest such
/// item.
template <detail::value Condition>
void assert_(const Condition& condition, detail::literal message) {
  detail::record_assertion(detail::operand_of(condition), message);
}

/// The same, with no message of your own.
template <detail::value Condition>
void assert_(const Condition& condition, detail::site where = detail::site::here()) {
  detail::literal message("its condition is false");
  message.where = where;
  assert_(condition, message);
}

}  // namespace yoke

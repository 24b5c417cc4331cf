#pragma once

// What yoke::print writes is an ordinary array of 32-bit words, so no pass and no back end knows of printing.
//
// Items take room in it with an atomic, in any order. So that late items cannot crowd out the first ones, it has
// *pages*: one for the first 16 positions, and each further one for three times as many as all before it.

#include <string>

#include "ir/faults.hpp"

namespace yoke::ir {

class print_log {
 public:
  /// The words at the start. An item's position is `first_position + plane * plane_step + row * row_step + column`, and
  /// each of those three takes two words, the low one first. Each page's count of used words follows.
  enum header : std::uint8_t { first_position = 0, plane_step = 2, row_step = 4, used_words = 6 };
  static constexpr std::int64_t pages = 12;
  static constexpr std::int64_t first_page = used_words + pages;
  static constexpr std::int64_t page_words = 1 << 16;
  static constexpr std::int64_t first_position_after(std::int64_t page) { return std::int64_t{16} << (2 * page); }

  /// A record is its format's number, the position, the turn within a team, and the values. Those of 64 bits take two
  /// words.
  static constexpr std::int64_t words_before_values = 5;
  static constexpr std::size_t most_shown = 1000;

  /// The number of a format for values of those types, which is not 0. Throws fmt::format_error if they do not fit it.
  static std::uint32_t number_of_format(std::string_view format, std::span<const scalar> types);

  /// Stands for the log in a trace. It has no elements, so a kernel that runs with it prints nothing.
  static detail::memory placeholder() { return {&anchor, 0, sizeof anchor, scalar::u32}; }
  static bool is_placeholder(const detail::memory& array) { return array.data == &anchor; }

  /// An empty log for a launch over `range`. With `are_positions`, the kernel's columns are positions already.
  detail::memory open(const box& range, bool are_positions);

  struct output {
    std::string text;
    bool is_whole = true;
  };
  /// Closes the log.
  output take_output();

 private:
  static inline std::uint32_t anchor = 0;

  std::vector<std::uint32_t> words_;
};

}  // namespace yoke::ir

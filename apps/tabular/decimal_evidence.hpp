#pragma once

#include <tuple>

#include "tabular/sheet.hpp"

namespace tabular {

/// Counts the numbers that only one of the marks explains, and remembers one that the two read differently.
class decimal_evidence {
 public:
  void add(const record_reader& reader);
  /// Nothing if no number has a mark. Throws if the file leaves it in doubt.
  [[nodiscard]] std::optional<char> decide(const sheet& of, std::optional<char> usual) const;

  /// A notice about a number that only the other mark explains, if there is one.
  [[nodiscard]] std::optional<std::string> dissent(const sheet& of, char decimal) const;

 private:
  using place = std::tuple<std::string_view, std::int64_t, std::size_t>;

  int lead_of_point_ = 0;
  std::optional<place> doubt_;
  std::optional<place> only_by_point_;
  std::optional<place> only_by_comma_;
};

}  // namespace tabular

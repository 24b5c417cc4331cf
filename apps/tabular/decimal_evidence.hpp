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

 private:
  int lead_of_point_ = 0;
  std::optional<std::tuple<std::string_view, std::int64_t, std::size_t>> doubt_;
};

}  // namespace tabular

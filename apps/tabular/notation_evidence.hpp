#pragma once

#include <map>

#include "tabular/sheet.hpp"

namespace tabular {

/// Finds a file's decimal mark, and each column's order of day and month, from the values that have just one reading.
class notation_evidence {
 public:
  void add(const record_reader& reader);

  /// `of` is for the messages. Throws if the decimal mark is in doubt.
  [[nodiscard]] notations decide(const sheet& of, const hints& given) const;

  /// For each column that has a number which only the other mark explains, the refusal for whoever would use it.
  [[nodiscard]] std::map<std::size_t, std::string> dissent(const sheet& of, char decimal) const;

 private:
  struct example {
    std::string_view text;
    std::int64_t line = 0;
  };
  /// The first value that only one of two readings fits, the first for the other, and the first that both fit unalike.
  struct examples {
    void note(const std::optional<value>& one, const std::optional<value>& other, example found);

    std::optional<example> only_one;
    std::optional<example> only_other;
    std::optional<example> both;
  };

  [[nodiscard]] std::optional<char> decide_decimal(const sheet& of, std::optional<char> usual) const;

  int lead_of_point_ = 0;
  std::map<std::size_t, examples> marks_;  ///< By column: with a point, and with a comma.
  std::map<std::size_t, examples> dates_;  ///< By column: with the day first, and with the month.
};

}  // namespace tabular

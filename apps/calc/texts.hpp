#pragma once

#include <string>
#include <utility>
#include <vector>

#include "calc/cell.hpp"
#include "tabular/values.hpp"

namespace calc {

/// The texts that cells refer to. One that recurs is usually, but not always, kept once.
class text_pool {
 public:
  static constexpr std::size_t longest_text = std::size_t{1} << 20;
  static constexpr std::size_t most_bytes = UINT32_MAX;

  /// Both throw std::runtime_error beyond those limits.
  static void require_fit(std::size_t length);
  cell add(std::string_view text);
  void reserve(std::size_t bytes) { bytes_.reserve(bytes); }
  /// Valid until the next is added.
  [[nodiscard]] std::string_view operator[](cell text) const;
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

 private:
  std::string bytes_;
  std::vector<std::uint32_t> starts_{0};
  /// A text that was added lately. Its hash rules out most others without a look at its bytes.
  struct recent_text {
    std::size_t hash = 0;
    cell text = 0;
  };
  std::vector<recent_text> recent_ = std::vector<recent_text>(1 << 14);  ///< By hash.
};

/// What a text such as 1e3, 1,000, 50%, $5, TRUE, 2024-01-02 or 12:30 spells, with the spaces around it ignored. A
/// decimal point is understood in any notation, as it is in formulas.
std::optional<tabular::value> typed_value(std::string_view text, tabular::notation how);

}  // namespace calc

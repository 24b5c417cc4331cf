#pragma once

#include "calc/order.hpp"

namespace calc {

/// A table's long ids are texts, so that lookups and output have all their digits. While this lives, they are numbers
/// instead in each column that a formula takes for numbers, as `MAX` does with times in nanoseconds.
class ids_as_numbers {
 public:
  ids_as_numbers(book& within, const plan& whole);
  ids_as_numbers(const ids_as_numbers&) = delete;
  ids_as_numbers& operator=(const ids_as_numbers&) = delete;
  ~ids_as_numbers();

 private:
  std::vector<std::pair<cell*, cell>> replaced_;
};

}  // namespace calc

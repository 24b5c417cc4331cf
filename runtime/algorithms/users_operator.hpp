#pragma once

// What a reduction needs to know of an operator of the user's.

#include "algorithms/item_function.hpp"

namespace yoke::runtime {

/// What the formula of an operator plainly shows.
enum class operator_form : std::uint8_t {
  in_order,   ///< Nothing.
  commuting,  ///< Its operands may be exchanged.
  sum,        ///< It adds each number of one to that of the other, as a yoke::vec's `+` does.
};

/// Throws usage_error if trials show that an operator of the user's, with that identity, is none.
operator_form examine_operator(const item_function& combine, std::span<const detail::operand> identity,
                               const ir::origin& source);

}  // namespace yoke::runtime

#pragma once

#include "ir/outline.hpp"

namespace yoke::ir {

/// Whether a kernel might see the zeros that one of its team's arrays starts with. It does not if a phase first fills
/// all that is touched later, as when a tile is staged.
bool may_see_zeros(const function& kernel, const outline& shape, std::size_t array);

}  // namespace yoke::ir

#pragma once

#include "ir/launch.hpp"

namespace yoke::ir {

enum class races : std::uint8_t { ignore, report };

/// Runs the items one after another on this thread. It is the definition of what a function means. Throws bounds_error
/// at the first access outside an array, and race_error if asked to.
void interpret(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking);

}  // namespace yoke::ir

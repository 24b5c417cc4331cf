#pragma once

#include "ir/launch.hpp"

namespace yoke::ir {

enum class races : std::uint8_t { ignore, report };

/// Runs the items one after another on this thread. It is the definition of what a function means. Throws bounds_error
/// at the first access outside an array, and race_error if asked to.
void interpret(const function& kernel, const bindings& bound, const box& items, const origin& source, races checking);

/// Runs one item as interpret does, and returns a line for each of its accesses, operations and decisions. The last
/// says why it stopped, if it did not end. What it wrote is then put back.
std::string narrate(const function& kernel, const bindings& bound, const point& item, const origin& source);

}  // namespace yoke::ir

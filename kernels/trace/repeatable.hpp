#pragma once

#include "trace/trace.hpp"

namespace yoke::ir {

/// Traces `body` again, and throws usage_error if it records something else than `first`, or if each call moves a
/// variable that it captured on to a new value. Either would differ from item to item in C++. It also refuses a view of
/// memory that the body is seen to free. Plain code that leaves
/// the same values every time, as in filling a table, passes.
void require_repeatable(const trace& first, const detail::traced_body& body, const origin& source);

}  // namespace yoke::ir

#pragma once

// Tracing a user's lambda, with the checks that its plain C++ means what it would for each item. The costly ones are
// made once, so that a warm launch does not pay for them.

#include "programs/program.hpp"

namespace yoke::runtime {

/// `identity` tells the lambda's type from others. The first time that it is traced from a line, or `always`, the
/// variables that it captured are watched too.
void trace_users_lambda(ir::trace& into, const detail::traced_body& body, std::uintptr_t identity,
                        const ir::origin& source, bool always = false);

/// The same, and returns the trace's program. The lambda is traced again to be compared if that is new, or if `always`.
std::shared_ptr<program> program_of_lambda(ir::trace& into, const detail::traced_body& body, std::uintptr_t identity,
                                           const ir::origin& source, bool always);

}  // namespace yoke::runtime

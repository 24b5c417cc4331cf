#pragma once

// What the program's accesses to a buffer have in common, on the host and on a device.

#include <yoke/error.hpp>

#include "data/buffer_state.hpp"

namespace yoke::runtime {

/// Waits for the launches and the ranks that such an access must follow. Throws usage_error if a span is in its way.
void await_access(buffer_state& buffer, ir::interval part, bool reads, bool writes, bool is_on_host,
                  detail::site where);

/// Throws the loss again, with the line of the access.
[[noreturn]] void blame(const data_lost_error& loss, detail::site where);

/// Leaves the latest values in the program's memory that the buffer has adopted. It is for a destructor, so it tells a
/// failure on standard error.
void write_back(buffer_state& buffer);

}  // namespace yoke::runtime

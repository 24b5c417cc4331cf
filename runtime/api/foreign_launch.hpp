#pragma once

#include <yoke/opencl_kernel.hpp>

#include "function_ref.hpp"

namespace yoke::runtime {

/// Calls `work` as a launch of one item on the host, which `settings` must name, so that it finds those arrays up to
/// date.
report run_host_step(std::vector<detail::foreign_argument> arrays, std::int64_t users_items,
                     support::function_ref<void()> work, const options& settings, detail::site where);

}  // namespace yoke::runtime

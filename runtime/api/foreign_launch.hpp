#pragma once

#include <yoke/opencl_kernel.hpp>

namespace yoke::runtime {

/// The work-groups that Yoke chooses have at most this many items.
inline constexpr std::int64_t widest_group = 256;

/// For the kernels of Yoke's own algorithms.
std::shared_ptr<detail::foreign_program> own_program(const std::string& source, const std::string& name);

/// Launches one. Its items are its work-groups, also for `on_host` and `per_item`, and stand for `users_items`.
report launch_own(const detail::foreign_call& call, std::int64_t groups, std::int64_t users_items,
                  const options& settings, detail::site where);

}  // namespace yoke::runtime

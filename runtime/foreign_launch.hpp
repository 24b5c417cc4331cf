#pragma once

#include <yoke/opencl_kernel.hpp>

namespace yoke::runtime {

/// For the kernels of Yoke's own algorithms. The range counts their work-groups, and so does `on_host`; `per_item`
/// means for each of those.
std::shared_ptr<detail::foreign_program> own_program(const std::string& source, const std::string& name);

}  // namespace yoke::runtime

#pragma once

// Where parallel_for's templates hand over to compiled code.

#include <memory>
#include <span>
#include <yoke/options.hpp>
#include <yoke/range.hpp>
#include <yoke/report.hpp>

namespace yoke::detail {

/// Calls a user's lambda for each item of a box.
using plain_body = void (*)(void* lambda, const index_space& items);

/// The trace of a yoke::kernel, with its code.
class traced_kernel;

report launch_lambda(const index_space& items, const traced_body& body, const options& settings, site where);
/// `owner` lives until the launch has ended.
event start_lambda(const index_space& items, const traced_body& body, std::shared_ptr<void> owner,
                   const options& settings, site where);
std::string print_lambda(const index_space& items, const traced_body& body, site where);
std::string inspect_lambda(const index_space& items, const item_indices& item, const traced_body& body, site where);
report launch_plain(const index_space& items, plain_body body, void* lambda, const options& settings, site where);

/// The result keeps the lambda, whose captures the trace may view.
std::shared_ptr<traced_kernel> trace_kernel(const traced_body& body, std::shared_ptr<void> lambda, site where);
/// `scalars` and `arrays` are the arguments that follow the indices, each kind in its order.
report launch_kernel(const index_space& items, traced_kernel& kernel, std::span<const std::uint64_t> scalars,
                     std::span<const memory> arrays, const options& settings, site where);
event start_kernel(const index_space& items, const std::shared_ptr<traced_kernel>& kernel,
                   std::span<const std::uint64_t> scalars, std::span<const memory> arrays, const options& settings,
                   site where);

/// An opencl_kernel with its arguments.
struct foreign_call;
report launch_foreign(const index_space& items, const foreign_call& call, const options& settings, site where);
event start_foreign(const index_space& items, const foreign_call& call, const options& settings, site where);

}  // namespace yoke::detail

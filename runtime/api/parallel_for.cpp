// The entry points behind parallel_for.

#include <algorithm>
#include <utility>
#include <yoke/detail/launch.hpp>

#include "api/launching.hpp"
#include "execution/host_run.hpp"
#include "execution/tasks.hpp"
#include "host/threads.hpp"
#include "opencl_c/opencl_source.hpp"
#include "ranks/ranks.hpp"

namespace yoke::detail {

class traced_kernel {
 public:
  explicit traced_kernel(ir::trace from) : recorded(std::move(from)), code(recorded) {}

  const ir::trace recorded;
  runtime::program code;
  std::shared_ptr<void> lambda;
};

namespace {

using runtime::launch;
using runtime::workspace;

void require_repeatable(const ir::trace& first, trace_body body, void* lambda, const ir::origin& source) {
  ir::trace second;
  ir::record_trace(second, source, body, lambda);
  runtime::require_same_trace(first, second, source);
}

auto tracing(trace_body body, void* lambda) {
  return [=](workspace& space, launch& call) {
    ir::record_trace(space.recorded, call.source, body, lambda);
    const auto code = runtime::program_for(space.recorded, reinterpret_cast<std::uintptr_t>(body));
    if (call.wanted.check) require_repeatable(space.recorded, body, lambda, call.source);
    return runtime::bind(*code, space, call);
  };
}

auto binding(traced_kernel& kernel, std::span<const std::uint64_t> scalars, std::span<const memory> arrays) {
  return [=, &kernel](workspace& space, launch& call) {
    ir::trace& inputs = space.recorded;
    inputs.values = kernel.recorded.values;
    inputs.arrays = kernel.recorded.arrays;
    std::copy(scalars.begin(), scalars.end(), inputs.values.begin() + call.rank);
    std::copy(arrays.begin(), arrays.end(), inputs.arrays.begin());
    return runtime::bind(kernel.code, space, call);
  };
}

}  // namespace

report launch_lambda(const index_space& items, trace_body body, void* lambda, const options& settings, site where) {
  return runtime::run_now(items, settings, where, tracing(body, lambda));
}

event start_lambda(const index_space& items, trace_body body, void* lambda, const options& settings, site where) {
  return runtime::run_later(items, settings, where, nullptr, tracing(body, lambda));
}

std::string print_lambda(const index_space& items, trace_body body, void* lambda, site where) {
  const options none;
  const launch call = runtime::open_launch(items, none, where);
  workspace space;
  ir::record_trace(space.recorded, call.source, body, lambda);
  ir::find_layout(space.layout, call.rank, call.range, space.recorded.arrays);
  const std::vector<bool> changing(space.recorded.values.size());
  return ir::to_opencl(ir::to_function(space.recorded, changing, space.layout, call.source), false).text;
}

std::shared_ptr<traced_kernel> trace_kernel(trace_body body, std::shared_ptr<void> lambda, site where) {
  const ir::origin source{"", where};
  ir::trace recorded;
  ir::record_trace(recorded, source, body, lambda.get());
  auto kernel = std::make_shared<traced_kernel>(std::move(recorded));
  if (runtime::checking(source)) require_repeatable(kernel->recorded, body, lambda.get(), source);
  kernel->lambda = std::move(lambda);
  return kernel;
}

report launch_kernel(const index_space& items, traced_kernel& kernel, std::span<const std::uint64_t> scalars,
                     std::span<const memory> arrays, const options& settings, site where) {
  return runtime::run_now(items, settings, where, binding(kernel, scalars, arrays));
}

event start_kernel(const index_space& items, const std::shared_ptr<traced_kernel>& kernel,
                   std::span<const std::uint64_t> scalars, std::span<const memory> arrays, const options& settings,
                   site where) {
  return runtime::run_later(items, settings, where, kernel, binding(*kernel, scalars, arrays));
}

report launch_plain(const index_space& items, plain_body body, void* lambda, const options& settings, site where) {
  const auto run = [&](launch& call) {
    const auto run_box = [&](const ir::box& part) { body(lambda, {call.rank, part.first, part.last}); };
    runtime::run_in_parts(call, [&](std::int64_t first, std::int64_t last) {
      devices::run_on_host_threads(last - first, 1, [&](std::int64_t from, std::int64_t to) {
        ir::for_each_box(call.range, first + from, first + to, run_box);
      });
    });
    if (!call.wanted.only_host())
      runtime::leave_out_accelerators(call.outcome, "a plain C++ lambda runs only on the host");
  };
  return runtime::ranks::telling_others([&] {
    launch call = runtime::open_launch(items, settings, where);
    runtime::wait_for_events(settings.after);
    return runtime::carry_out(call, [&] { runtime::ranks::run_on_each(call, [&] { run(call); }); });
  });
}

}  // namespace yoke::detail

// The entry points behind parallel_for.

#include <algorithm>
#include <utility>
#include <yoke/detail/launch.hpp>

#include "api/batch_queue.hpp"
#include "api/captured_buffers.hpp"
#include "api/launching.hpp"
#include "api/open_batches.hpp"
#include "api/users_lambda.hpp"
#include "execution/host_run.hpp"
#include "execution/tasks.hpp"
#include "host/threads.hpp"
#include "opencl_c/opencl_source.hpp"
#include "ranks/ranks.hpp"
#include "trace/repeatable.hpp"

namespace yoke::detail {

class traced_kernel {
 public:
  explicit traced_kernel(ir::trace from) : recorded(std::move(from)), code(recorded) {}

  const ir::trace recorded;
  runtime::program code;
  std::shared_ptr<void> lambda;
  runtime::captured_buffers buffers;
};

namespace {

using runtime::launch;
using runtime::workspace;

std::uintptr_t identity_of(const traced_body& body) { return reinterpret_cast<std::uintptr_t>(body.call); }

auto tracing(const traced_body& body) {
  return [&body](workspace& space, launch& call) {
    const auto code =
        runtime::program_of_lambda(space.recorded, body, identity_of(body), call.source, call.wanted.check);
    return runtime::bind(*code, space, call);
  };
}

auto binding(traced_kernel& kernel, std::span<const std::uint64_t> scalars, std::span<const memory> arrays) {
  return [=, &kernel](workspace& space, launch& call) {
    kernel.buffers.require_unchanged(call.source);
    ir::trace& inputs = space.recorded;
    if (runtime::own_batch() != nullptr) {
      inputs = kernel.recorded;
    } else {
      inputs.values = kernel.recorded.values;
      inputs.arrays = kernel.recorded.arrays;
    }
    std::copy(scalars.begin(), scalars.end(), inputs.values.begin() + call.rank);
    std::copy(arrays.begin(), arrays.end(), inputs.arrays.begin());
    return runtime::bind(kernel.code, space, call);
  };
}

}  // namespace

report launch_lambda(const index_space& items, const traced_body& body, const options& settings, site where) {
  return runtime::run_or_queue(items, settings, where, tracing(body));
}

event start_lambda(const index_space& items, const traced_body& body, std::shared_ptr<void> owner,
                   const options& settings, site where) {
  return runtime::run_later(items, settings, where, std::move(owner), tracing(body));
}

std::string print_lambda(const index_space& items, const traced_body& body, site where) {
  const options none;
  launch call = runtime::open_launch(items, none, where);
  workspace space;
  runtime::trace_users_lambda(space.recorded, body, identity_of(body), call.source);
  if (call.range.items() == 0) {
    ir::find_layout(space.layout, call.rank, call.range, space.recorded.arrays);
    return ir::to_opencl(ir::to_function(space.recorded, {}, space.layout, call.source), false).text;
  }
  runtime::program code(space.recorded);
  return ir::to_opencl(runtime::bind(code, space, call)->kernel, false).text;
}

std::shared_ptr<traced_kernel> trace_kernel(const traced_body& body, std::shared_ptr<void> lambda, site where) {
  const ir::origin source{"", where};
  ir::trace recorded;
  // Tracing changes this list. On the stack, a stale address could make it pass for one of the user's variables.
  const auto buffers = std::make_unique<runtime::captured_buffers>();
  {
    const runtime::captured_buffers::noting uses(*buffers);
    runtime::trace_users_lambda(recorded, body, identity_of(body), source);
  }
  ir::require_repeatable(recorded, body, source);
  auto kernel = std::make_shared<traced_kernel>(std::move(recorded));
  kernel->lambda = std::move(lambda);
  kernel->buffers = std::move(*buffers);
  return kernel;
}

report launch_kernel(const index_space& items, traced_kernel& kernel, std::span<const std::uint64_t> scalars,
                     std::span<const memory> arrays, const options& settings, site where) {
  return runtime::run_or_queue(items, settings, where, binding(kernel, scalars, arrays));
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
  runtime::batch_queue* const batch = runtime::own_batch();
  if (batch != nullptr) batch->settle();
  report outcome = runtime::ranks::telling_others([&] {
    launch call = runtime::open_launch(items, settings, where);
    runtime::wait_for_events(settings.after);
    return runtime::carry_out(call, [&] { runtime::ranks::run_on_each(call, [&] { run(call); }); });
  });
  return batch != nullptr ? batch->count(std::move(outcome)) : outcome;
}

}  // namespace yoke::detail

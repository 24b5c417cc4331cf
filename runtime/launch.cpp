// The entry points behind parallel_for.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>
#include <yoke/detail/launch.hpp>
#include <yoke/error.hpp>

#include "data/launch_buffers.hpp"
#include "dispatch.hpp"
#include "host/threads.hpp"
#include "observe/observer.hpp"
#include "program.hpp"
#include "sharing/host_run.hpp"
#include "tasks.hpp"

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

/// The vectors that a launch fills. Each thread keeps a set, so that a warm launch allocates only its report.
struct workspace {
  ir::trace recorded;
  ir::launch_layout layout;
};

/// Lends the thread's workspace. While a launch waits, its thread may start another, which then gets a new one. So does
/// a launch from a global's destructor, when the thread's own is gone.
class borrowed_workspace {
 public:
  borrowed_workspace() : held_(spare != nullptr ? std::exchange(spare, nullptr) : new workspace) {}
  ~borrowed_workspace() {
    thread_local const struct reaper {
      ~reaper() { delete std::exchange(spare, nullptr); }
    } at_thread_exit;
    held_->recorded.owners.clear();
    delete std::exchange(spare, held_);
  }
  borrowed_workspace(const borrowed_workspace&) = delete;
  borrowed_workspace& operator=(const borrowed_workspace&) = delete;

  workspace& operator*() const { return *held_; }
  workspace* operator->() const { return held_; }

 private:
  static inline thread_local workspace* spare = nullptr;
  workspace* held_;
};

ir::box checked_range(const index_space& items, const ir::origin& source) {
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    if (items.last[d] <= items.first[d]) return {{0, 0, 0}, {0, 0, 0}};
  }
  std::int64_t count = 1;
  for (unsigned d = 0; d < ir::dimensions; ++d) {
    std::int64_t extent = 0;
    if (__builtin_sub_overflow(items.last[d], items.first[d], &extent) ||
        __builtin_mul_overflow(count, extent, &count)) {
      throw usage_error(source.prefix() + " has a range of 2^63 items or more.\nCheck the range's bounds.");
    }
  }
  return {items.first, items.last};
}

launch open_launch(const index_space& items, const options& given, site where) {
  const ir::origin source{given.name, where};
  if (ir::is_tracing()) {
    throw usage_error(source.prefix() +
                      " is launched inside another kernel.\nUse yoke::for_ or yoke::range2 there, or give the "
                      "outer lambda a std::int64_t index, which makes it plain C++.");
  }
  if (runtime::is_inside_progress()) runtime::refuse_inside_progress(source.prefix() + " is launched");
  return {source, &given, runtime::read_settings(given, source), items.rank, checked_range(items, source)};
}

/// Calls `run()` unless the range is empty, and returns the report.
template <class Run>
report carry_out(launch& call, const Run& run) {
  const runtime::launch_observer observer(call);
  try {
    if (call.range.items() > 0) {
      if (call.is_asked_to_stop()) call.throw_cancelled();
      run();
      call.report_progress(call.range.items());
    }
  } catch (...) {
    if (call.wanted.explain)
      fmt::print(stderr, "{} ended with an error\n{}", call.source.prefix(), to_string(call.outcome));
    throw;
  }
  if (call.wanted.explain)
    fmt::print(stderr, "{} ran {} items\n{}", call.source.prefix(), call.range.items(), to_string(call.outcome));
  return std::move(call.outcome);
}

/// Finds the code for the values and arrays that are in the workspace, and binds the launch to those.
std::shared_ptr<runtime::variant> bind(runtime::program& code, workspace& space, launch& call) {
  std::vector<std::uint64_t>& values = space.recorded.values;
  const std::vector<memory>& arrays = space.recorded.arrays;
  for (const memory& array : arrays) values.push_back(static_cast<std::uint64_t>(array.count));
  call.bound = {values, arrays};
  ir::find_layout(space.layout, call.rank, call.range, arrays);
  std::shared_ptr<runtime::variant> chosen = code.variant_for(values, space.layout, call.source);
  chosen->refuse_out_of_bounds(call);
  return chosen;
}

/// `prepare(workspace, launch)` returns the bound variant.
template <class Prepare>
report run_now(const index_space& items, const options& given, site where, const Prepare& prepare) {
  launch call = open_launch(items, given, where);
  runtime::wait_for_events(given.after);
  return carry_out(call, [&] {
    const borrowed_workspace space;
    const std::shared_ptr<runtime::variant> code = prepare(*space, call);
    if (runtime::any_task_pending())
      runtime::wait_for_tasks(runtime::touched_by(code->footprint(call, 0, call.range.items())));
    runtime::dispatch(*code, call);
  });
}

/// As above. `owner` lives until the launch has ended.
template <class Prepare>
event run_later(const index_space& items, const options& given, site where, std::shared_ptr<void> owner,
                const Prepare& prepare) {
  struct kept {
    options given;
    std::shared_ptr<void> owner;
    workspace space{};
    std::optional<launch> call{};
    std::shared_ptr<runtime::variant> code{};
  };
  const auto own = std::make_shared<kept>(kept{given, std::move(owner)});
  own->given.after.clear();
  launch& call = own->call.emplace(open_launch(items, own->given, where));
  runtime::touched data;
  if (call.range.items() > 0) {
    own->code = prepare(own->space, call);
    const ir::footprint regions = own->code->footprint(call, 0, call.range.items());
    runtime::launch_buffers(*own->code, call, true).refuse_loans(regions, call);
    data = runtime::touched_by(regions);
  }
  const auto body = [own](runtime::remote_control& remote) {
    own->call->remote = &remote;
    return carry_out(*own->call, [&] { runtime::dispatch(*own->code, *own->call); });
  };
  return runtime::start_task(body, call.range.items(), std::move(data), given.after);
}

void require_repeatable(const runtime::program& code, const ir::trace& first, trace_body body, void* lambda,
                        const ir::origin& source) {
  ir::trace second;
  ir::record_trace(second, source, body, lambda);
  // Tables that the kernel makes are new each time, at new addresses.
  const auto same = [&](const memory& a, const memory& b) {
    return a == b ||
           (!first.owners.empty() && a.count == b.count && a.stride == ir::size_of(a.type) && b.stride == a.stride &&
            std::memcmp(a.data, b.data, static_cast<std::size_t>(a.count) * a.stride) == 0);
  };
  if (code.has_shape_of(second) && first.values == second.values &&
      std::ranges::equal(first.arrays, second.arrays, same))
    return;
  throw usage_error(source.prefix() +
                    " did something else when it was traced again: it changes a plain variable that it captures, or "
                    "calls a function such as rand().\nPlain C++ acts once, while tracing, and not for each item. "
                    "Use traced variables, and store results in a view or a buffer.");
}

auto tracing(trace_body body, void* lambda) {
  return [=](workspace& space, launch& call) {
    ir::record_trace(space.recorded, call.source, body, lambda);
    const auto code = runtime::program_for(space.recorded, reinterpret_cast<std::uintptr_t>(body));
    if (call.wanted.check) require_repeatable(*code, space.recorded, body, lambda, call.source);
    return bind(*code, space, call);
  };
}

auto binding(traced_kernel& kernel, std::span<const std::uint64_t> scalars, std::span<const memory> arrays) {
  return [=, &kernel](workspace& space, launch& call) {
    ir::trace& inputs = space.recorded;
    inputs.values = kernel.recorded.values;
    inputs.arrays = kernel.recorded.arrays;
    std::copy(scalars.begin(), scalars.end(), inputs.values.begin() + call.rank);
    std::copy(arrays.begin(), arrays.end(), inputs.arrays.begin());
    return bind(kernel.code, space, call);
  };
}

}  // namespace

report launch_lambda(const index_space& items, trace_body body, void* lambda, const options& settings, site where) {
  return run_now(items, settings, where, tracing(body, lambda));
}

event start_lambda(const index_space& items, trace_body body, void* lambda, const options& settings, site where) {
  return run_later(items, settings, where, nullptr, tracing(body, lambda));
}

std::shared_ptr<traced_kernel> trace_kernel(trace_body body, std::shared_ptr<void> lambda, site where) {
  const ir::origin source{"", where};
  ir::trace recorded;
  ir::record_trace(recorded, source, body, lambda.get());
  auto kernel = std::make_shared<traced_kernel>(std::move(recorded));
  if (runtime::checking(source)) require_repeatable(kernel->code, kernel->recorded, body, lambda.get(), source);
  kernel->lambda = std::move(lambda);
  return kernel;
}

report launch_kernel(const index_space& items, traced_kernel& kernel, std::span<const std::uint64_t> scalars,
                     std::span<const memory> arrays, const options& settings, site where) {
  return run_now(items, settings, where, binding(kernel, scalars, arrays));
}

event start_kernel(const index_space& items, const std::shared_ptr<traced_kernel>& kernel,
                   std::span<const std::uint64_t> scalars, std::span<const memory> arrays, const options& settings,
                   site where) {
  return run_later(items, settings, where, kernel, binding(*kernel, scalars, arrays));
}

report launch_plain(const index_space& items, plain_body body, void* lambda, const options& settings, site where) {
  launch call = open_launch(items, settings, where);
  runtime::wait_for_events(settings.after);
  return carry_out(call, [&] {
    const auto run_box = [&](const ir::box& part) { body(lambda, {call.rank, part.first, part.last}); };
    runtime::run_in_parts(call, [&](std::int64_t first, std::int64_t last) {
      devices::run_on_host_threads(last - first, 1, [&](std::int64_t from, std::int64_t to) {
        ir::for_each_box(call.range, first + from, first + to, run_box);
      });
    });
    if (!call.wanted.only_host()) call.leave_out("opencl", "a plain C++ lambda runs only on the host");
  });
}

}  // namespace yoke::detail

#include "simulated/simulated_kernel.hpp"

#include <algorithm>

#include "accelerator/launch_shapes.hpp"
#include "analysis/characteristics.hpp"
#include "disk_cache.hpp"
#include "host/simd_executable.hpp"
#include "ir/foreign.hpp"
#include "registry.hpp"
#include "simulated/virtual_clock.hpp"

namespace yoke::testing {

struct simulated_kernel::code {
  explicit code(ir::function from) : kernel(std::move(from)) {}

  const ir::function kernel;
  const ir::outline shape{kernel};
  const characteristics traits = ir::characterise(kernel);
  std::vector<std::uint32_t> aliases;
  /// The parts of its operations that are on floats, doubles, other integers and 64-bit integers.
  std::array<double, 4> mix{0, 0, 1, 0};

  std::unique_ptr<devices::executable> on_host;
  std::shared_ptr<devices::connection> opencl;
  devices::kernel_module* in_opencl = nullptr;
};

namespace {

using place = simulated_kernel::place;
using support::clock;

std::array<double, 4> mix_of(const ir::function& kernel, const ir::outline& shape) {
  const ir::frequencies runs = ir::estimate_frequencies(kernel, shape);
  std::array<double, 4> counts{0, 0, 1, 0};
  for (ir::id at = 0; at < kernel.size(); ++at) {
    const ir::instruction& in = kernel[at];
    if (ir::is_pure(in.code) && in.a != ir::none)
      counts[(ir::is_float(in.type) ? 0U : 2U) + (ir::size_of(in.type) == 8 ? 1U : 0U)] += runs.of[at];
  }
  const double all = counts[0] + counts[1] + counts[2] + counts[3];
  for (double& count : counts) count /= all;
  return counts;
}

/// A roofline: the memory's rate for the bytes that the items touch, or the units' rates for their operations, and at
/// least the time of one thread's operations in a row.
double seconds_of(const simulated_kernel::code& code, const gpu_model& model, const command& touching,
                  std::int64_t items) {
  // Nothing is fused, so one of Yoke's operations takes the place of two.
  const std::array rates{model.float_rate / 2, model.double_rate / 2, model.integer_rate / 2, model.long_rate / 2};
  double operation_seconds = 0;
  for (std::size_t k = 0; k < rates.size(); ++k) operation_seconds += code.mix[k] / rates[k];
  double bytes = 0;
  for (const ir::region* sets : {&touching.reads, &touching.writes}) {
    for (const ir::strided_set& set : *sets) bytes += static_cast<double>(set.bytes());
  }
  const auto count = static_cast<double>(items);
  if (!code.kernel.foreign) bytes = std::min(bytes, count * code.traits.bytes_per_item);
  const auto members = static_cast<double>(code.kernel.foreign ? code.kernel.foreign->group_items()
                                                               : std::max<std::int64_t>(code.kernel.team_size(), 1));
  constexpr double threads_that_fill = 132 * 512;
  const double operations = code.traits.operations_per_item * std::max(count, threads_that_fill / members);
  return std::max(bytes / model.memory_rate, operations * operation_seconds);
}

void run_in_opencl(const simulated_kernel::code& code, const devices::launch_shape& shape, const ir::bindings& bound,
                   const std::vector<place>& places) {
  devices::driver& context = *code.opencl->context;
  std::vector<std::shared_ptr<devices::block>> blocks(places.size());
  std::vector<devices::array_place> wrapped(places.size());
  for (const std::uint32_t alias : code.aliases) {
    for (std::size_t other = 0; other < places.size() && !blocks[alias]; ++other) {
      if (places[other].bytes.data() == places[alias].bytes.data()) blocks[alias] = blocks[other];
    }
    if (!blocks[alias]) blocks[alias] = std::make_shared<devices::block>(context.wrap(places[alias].bytes, true));
    wrapped[alias] = {blocks[alias].get(), places[alias].origin};
  }
  code.opencl->wait.require(context.launch(*code.in_opencl, shape, bound, wrapped, nullptr));
}

}  // namespace

void work_until(clock::time_point end) {
  // Reading the clock takes a lock, which others need too.
  constexpr int steps_between_looks = 100'000;
  for (std::atomic<int> steps = 0; clock::now() < end; steps = 0) {
    while (++steps < steps_between_looks) {
    }
  }
}

simulated_kernel::simulated_kernel(const gpu_model& model, const ir::function& kernel) {
  const clock::time_point began = clock::now();
  ir::function own = kernel;
  for (ir::instruction& in : own.code) {
    if (model.divides_wrongly && in.code == ir::op::divide && ir::is_float(in.type)) in.code = ir::op::multiply;
  }
  code_ = std::make_shared<code>(std::move(own));
  for (ir::id at = 0; at < kernel.size(); ++at) {
    if (ir::is_access(kernel[at].code) && !kernel.array_of(at).is_private())
      code_->aliases.push_back(kernel.array_of(at).alias);
  }
  if (kernel.foreign) {
    const auto& all = devices::discover().accelerators;
    const auto first = std::ranges::find(all, "opencl", &devices::accelerator::backend_name);
    if (first == all.end()) throw devices::driver_error("simulating OpenCL C takes an OpenCL device");
    code_->opencl = (*first)->connect();
    code_->in_opencl = &code_->opencl->load(kernel, {});
  } else {
    code_->on_host = devices::load_or_compile(code_->kernel, {});
    code_->mix = mix_of(kernel, code_->shape);
  }
  largest_group = kernel.has_teams() ? std::min<std::int64_t>(kernel.team_size(), 256) : 1024;
  private_bytes = static_cast<std::uint64_t>(ir::private_bytes(kernel));

  const std::string key = "simulated build\n" + ir::serialize(kernel);
  from_cache = support::read_cache(support::entry_kind::rates, key).has_value();
  if (!from_cache) support::write_cache(support::entry_kind::rates, key, "built");
  work_until(began + support::duration_of(from_cache ? model.load_seconds : model.build_seconds));
}

const std::vector<std::uint32_t>& simulated_kernel::aliases() const { return code_->aliases; }

command simulated_kernel::launch(const gpu_model& model, const devices::launch_shape& shape, const ir::bindings& bound,
                                 const std::vector<place>& places) const {
  const ir::function& kernel = code_->kernel;
  const std::vector<std::uint64_t> values(bound.values.begin(), bound.values.end());
  const std::vector<detail::memory> arrays(bound.arrays.begin(), bound.arrays.end());
  std::vector<detail::memory> moved = arrays;
  for (std::size_t k = 0; k < moved.size(); ++k) {
    if (const place& at = places[kernel.arrays[k].alias]; !kernel.arrays[k].is_private() && !at.bytes.empty())
      moved[k].data =
          ir::in_host(reinterpret_cast<std::intptr_t>(at.bytes.data()) + ir::address_of(moved[k]) - at.origin);
  }

  command made{command_kind::launch, devices::stream::kernels};
  const ir::footprint regions =
      ir::find_footprint(kernel, code_->shape, {values, moved}, shape.items, 0, shape.items.items());
  for (std::size_t alias = 0; alias < regions.size(); ++alias) {
    const ir::wide first = reinterpret_cast<std::intptr_t>(places[alias].bytes.data());
    const ir::wide last = first + std::ssize(places[alias].bytes);
    for (const ir::strided_set& set : regions[alias].reads) ir::add_clipped(made.reads, set, first, last);
    for (const ir::strided_set& set : regions[alias].writes) ir::add_clipped(made.writes, set, first, last);
  }
  made.seconds = seconds_of(*code_, model, made, shape.items.items());
  if (model.fastest_group != 0 && model.fastest_group != shape.group[0] * shape.group[1] * shape.group[2])
    made.seconds *= 1.5;
  made.run = [=, own = code_](bool /*is_whole*/) {
    const auto job = [&] {
      if (own->on_host) return own->on_host->run({{values, moved}, shape.items, 0, shape.items.items()});
      run_in_opencl(*own, shape, {values, arrays}, places);
    };
    constexpr double many_operations = 1e5;
    if (own->on_host && own->traits.operations_per_item * static_cast<double>(shape.items.items()) < many_operations)
      return job();
    stopped_clock::run_long_job(job);
  };
  return made;
}

}  // namespace yoke::testing

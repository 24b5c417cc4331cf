#include "accelerator/accelerator_code.hpp"

#include <algorithm>

#include "accelerator/chunk_run.hpp"
#include "accelerator/driver_set_up.hpp"

namespace yoke::devices {

accelerator_code::accelerator_code(const std::shared_ptr<connection>& link, const ir::function& kernel,
                                   const listing_sink& listings)
    : places(kernel.arrays.size()),
      kernel_(kernel),
      link_(link),
      module_(&link->load(kernel, listings)),
      shapes_(link->device.info, kernel, module_->largest_group),
      chooser_(link->device, kernel_, module_->largest_group, listings),
      private_bytes_(link->device.traits.resident_items *
                     std::max(module_->private_bytes, static_cast<std::uint64_t>(ir::private_bytes(kernel)))) {
  from_cache = module_->from_cache;
  for (ir::id at = 0; at < kernel.size(); ++at) {
    if (!ir::is_access(kernel[at].code) || kernel.array_of(at).is_private()) continue;
    if (std::ranges::count(aliases_, kernel.array_of(at).alias) == 0) aliases_.push_back(kernel.array_of(at).alias);
  }
}

accelerator_code::~accelerator_code() {
  if (!drivers_are_out_of_reach()) unload();
}

void accelerator_code::unload() {
  if (const std::shared_ptr<connection> link = std::exchange(link_, {}).lock()) link->unload(*module_);
}

kernel_module& accelerator_code::module_in(connection& link) {
  if (link_.lock().get() == &link) return *module_;
  unload();
  module_ = &link.load(kernel_, {});
  link_ = link.weak_from_this();
  return *module_;
}

queued_launch accelerator_code::regroup(connection& link, const grouping_choice& choice, const launch_shape& planned,
                                        const ir::bindings& bound, std::span<const array_place> at) {
  const std::optional<launch_shape> shape = chooser_.all.apply(choice.grouping, planned, bound);
  return {shape && choice.tiled != nullptr ? choice.tiled : &module_in(link), shape.value_or(planned), bound, at};
}

void accelerator_code::run(const chunk& work) {
  const std::shared_ptr<connection> link = link_.lock();
  if (!link) throw device_error("its context is lost");
  chunk_plan plan{{work.from, work.to}, *work.regions};
  for (const ir::alias_footprint& regions : plan.regions)
    plan.transfers.push_back(plan_transfers(regions, place::window, false, false));
  plan.commands = shapes_.commands_for(work.range, plan.items);
  const signal_guard guard;
  chunk_run(*link, *this, plan, {}, work.bound).finish({});
}

}  // namespace yoke::devices

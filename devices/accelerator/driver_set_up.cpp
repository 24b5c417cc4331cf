#include "accelerator/driver_set_up.hpp"

#include <atomic>

#include "host/threads.hpp"

namespace yoke::devices {
namespace {

constinit std::atomic<bool> parent_had_drivers = false;

}  // namespace

driver_set_up::driver_set_up() {
  [[maybe_unused]] static const bool is_noted = (support::after_fork([] { parent_had_drivers = true; }), true);
  // A driver may join its threads when the child exits. Only helpers are sure not to be taken for those.
  keep_children_from_tbb();
}

bool drivers_are_inherited() { return parent_had_drivers.load(std::memory_order_relaxed); }

}  // namespace yoke::devices

#include "settle.hpp"

#include "data/residence.hpp"
#include "exit_watch.hpp"
#include "sharing/learning.hpp"
#include "sharing/readiness.hpp"
#include "tasks.hpp"

namespace yoke::runtime {

void settle_at_exit() {
  [[maybe_unused]] static const bool registered = [] {
    devices::before_exit([] {
      wait_for_all_tasks();
      wait_for_background_build();
      for (const std::shared_ptr<residence>& buffer : residence::all()) buffer->rescue();
      learning::save_all();
    });
    return true;
  }();
}

}  // namespace yoke::runtime

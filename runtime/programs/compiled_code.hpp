#pragma once

#include <atomic>
#include <list>
#include <yoke/report.hpp>

#include "device.hpp"
#include "fork_gate.hpp"

namespace yoke::runtime {

/// Where to write listings, if anywhere, and under what name.
struct dump_request {
  std::string_view folder;
  std::string_view name;
};

/// One variant's code for each device. Threads may share it.
class compiled_code {
 public:
  explicit compiled_code(const ir::function& kernel) : kernel_(kernel) {}

  /// Compiles at the first call for a device, and counts that in `outcome`. Throws device_error, and after two failures
  /// does not try again.
  devices::executable& get(devices::device& device, const dump_request& dump, report& outcome);
  /// Null unless it is compiled already. It never waits for a compiler.
  devices::executable* find(const devices::device& device);
  bool was_tried_on(const devices::device& device);

 private:
  struct entry {
    const devices::device* device = nullptr;
    std::atomic<devices::executable*> ready = nullptr;
    support::mutex compiling;
    std::unique_ptr<devices::executable> code;
    std::exception_ptr failure;
    int failures = 0;
  };

  /// Null if there is none, unless it `adds` one.
  entry* entry_for(const devices::device& device, bool adds);

  const ir::function& kernel_;
  support::mutex mutex_;
  std::list<entry> entries_;
};

}  // namespace yoke::runtime

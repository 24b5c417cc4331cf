#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <yoke/report.hpp>

#include "device.hpp"
#include "ir/outline.hpp"
#include "passes/passes.hpp"
#include "settings.hpp"

namespace yoke::runtime {

/// Everything about one launch that does not depend on its kernel's code.
struct launch {
  ir::origin source;
  settings wanted;
  unsigned rank;
  ir::box range;
  ir::bindings bound{};
  report outcome{};
};

/// A kernel's IR for one layout and one choice of constants, with its code for each device. Threads may share it.
class variant {
 public:
  variant(ir::launch_layout for_layout, ir::function lowered);

  /// Throws bounds_error if the launch is certain to access an element that does not exist.
  void refuse_out_of_bounds(const launch& call);

  /// Compiles at the first call for a device, and counts that in the launch's report. Throws device_error, and after a
  /// failure does not try again.
  devices::executable& code_for(devices::device& device, launch& call);
  bool is_compiled_for(const devices::device& device);

  const ir::launch_layout layout;
  const ir::function kernel;
  const ir::outline shape;
  const characteristics traits;

 private:
  struct compiled {
    const devices::device* device = nullptr;
    std::mutex compiling;
    std::unique_ptr<devices::executable> code;
    std::string failure;
  };

  compiled& entry_for(const devices::device& device);

  std::vector<std::size_t> integer_slots_;
  /// Hashes of recent launches that passed, so that a repeated launch is not analysed again.
  std::array<std::atomic<std::uint64_t>, 16> passed_{};
  std::mutex mutex_;
  std::list<compiled> compiled_;
};

}  // namespace yoke::runtime

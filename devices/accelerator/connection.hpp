#pragma once

#include <atomic>
#include <list>

#include "accelerator/copier.hpp"
#include "accelerator/device_memory.hpp"

namespace yoke::devices {

class connection;

/// A block that is in use, and keeps its connection alive.
struct allocation {
  block memory;
  std::shared_ptr<connection> owner;
};

/// The interval that a driver needs wrapped for those addresses: from a page on, and whole cache lines.
ir::interval wrapping_of(ir::interval addresses);

/// One context on an accelerator, with all that lives in it. After a context is lost the accelerator makes another
/// connection. The old one stays for as long as a buffer has elements there, in case it answers again.
class connection : public std::enable_shared_from_this<connection> {
 public:
  /// Throws driver_error.
  explicit connection(const device_description& of);

  /// Each throws driver_error.
  std::shared_ptr<allocation> allocate(std::uint64_t bytes);
  std::shared_ptr<allocation> wrap(ir::interval wrapping, bool is_written);

  /// The program's own memory, which Yoke does not free. Throws as driver::take_from_program does.
  std::shared_ptr<allocation> take_from_program(void* first, std::uint64_t bytes);

  /// Copies `parts` between two blocks whose first bytes stand for `origin`, from another device straight to this one.
  /// False if there is no such way, or it failed.
  bool copy_from(const allocation& source, const block& to, std::int64_t origin, const ir::interval_set& parts);
  /// Copies `parts` of a block whose first byte stands for `origin` to those addresses. Throws device_error.
  void fetch(const block& from, std::int64_t origin, const ir::interval_set& parts);
  /// The reverse, for bytes that no chunk uses. It needs no turn, and so no staging. Throws driver_error.
  void put(const block& to, std::int64_t origin, const ir::interval_set& parts);

  /// The module lives until unload(), or until the connection is gone.
  kernel_module& load(const ir::function& kernel, const listing_sink& listings);
  void unload(const kernel_module& code);

  /// Waits until no chunk's command runs, whatever has failed.
  void drain();

  const device_description& device;
  const std::unique_ptr<driver> context;
  const waiter wait;
  device_memory memory;
  copier copies;
  std::atomic<bool> is_replaced = false;

 private:
  std::mutex mutex_;
  std::list<std::unique_ptr<kernel_module>> modules_;
};

}  // namespace yoke::devices

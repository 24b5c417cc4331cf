#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "device.hpp"
#include "workload.hpp"

namespace yoke::runtime {

/// Bytes that were fetched, by device number.
using fetch_count = std::vector<std::int64_t>;

/// One buffer: its memory on the host, its copies on devices, and which bytes are up to date where. Bytes are named by
/// their addresses on the host. Data passes between devices through the host, so what two places hold, the host holds.
/// A byte that no place holds is lost. Any thread may call anything.
class buffer_state {
 public:
  /// Throws usage_error if the count is negative or the memory cannot be had.
  static std::shared_ptr<buffer_state> make(std::int64_t count, std::size_t element_size, detail::site where);
  /// The buffer that has this address, or null.
  static std::shared_ptr<buffer_state> at(std::int64_t address);
  static std::vector<std::shared_ptr<buffer_state>> all();
  /// False if every buffer is on the host alone and unlent, so that the host may use any without asking.
  static bool any_needs_care();

  buffer_state(void* block, ir::interval addresses, std::size_t size_of_element, detail::site where);
  ~buffer_state();
  buffer_state(const buffer_state&) = delete;
  buffer_state& operator=(const buffer_state&) = delete;

  [[nodiscard]] bool needs_care() const { return needs_care_; }
  /// "elements 0 to 9 of the buffer from main.cpp:12".
  [[nodiscard]] std::string name_of(const ir::interval_set& part) const;

  // The host's side.

  [[nodiscard]] bool is_home();
  /// Throws data_lost_error, with a message that follows the name of whoever asked.
  void bring_home(const ir::interval_set& needed, fetch_count& fetched);
  void host_wrote(const ir::interval_set& part);
  /// For a writer in the host's memory that may fail: fetches the old values that can be had, which then stay if it
  /// does.
  void host_will_write(const ir::interval_set& part, fetch_count& fetched);
  void forget_on_devices(const ir::interval_set& part);
  /// The program itself reads or writes here, which is not to be expected of a buffer that should stay on a device.
  void note_access(ir::interval part, bool writes);
  void write(ir::interval part, const void* from);

  struct loan {
    ir::interval part;
    bool writable;
    detail::site where;
  };
  std::list<loan>::iterator lend(const loan& terms);
  void take_back(std::list<loan>::iterator lent);
  /// One that a launch with these accesses would break.
  std::optional<loan> loan_against(const ir::interval_set& reads, const ir::interval_set& writes);

  // A device's side. The caller has that device's turn.

  /// The copy, which is made if there is none. It begins at bytes.first. Throws device_error.
  std::shared_ptr<devices::allocation> copy_on(devices::device& device);
  /// When a launch last asked for the copy, or nothing if there is none.
  std::optional<std::uint64_t> last_use_on(const devices::device& device);
  /// Returns what the caller must upload, which is on the host and counts as on the device from now on.
  ir::interval_set reserve(const devices::device& device, const ir::interval_set& needed, fetch_count& fetched);
  ir::interval_set only_on(const devices::device& device, const ir::interval_set& part);
  void device_wrote(const devices::device& device, const ir::interval_set& part);
  void forget_on(const devices::device& device, const ir::interval_set& part);
  void lose(const ir::interval_set& part, std::string why);
  /// Brings home what only the device has, and frees its copy. If that fails, the copy stays.
  void evict(const devices::device& device, fetch_count& fetched);
  /// Brings home what can be.
  void rescue();

  // The scheduler's side.

  /// Fills in where the interval is, and counts a launch.
  void describe(ir::interval used, scheduler::data_use& into);
  std::vector<double> last_split();
  void remember_split(std::vector<double> fractions);

  const ir::interval bytes;
  const std::size_t element_size;

 private:
  struct replica {
    devices::device* device;
    std::shared_ptr<devices::allocation> memory;
    ir::interval_set valid{};
    std::uint64_t last_use = 0;
  };

  replica* replica_on(const devices::device& device);
  void fetch(replica& from, const ir::interval_set& wanted, fetch_count& fetched);
  void require_on_host(const ir::interval_set& needed, fetch_count& fetched);
  void wrote(const replica* writer, const ir::interval_set& part);
  void tidy();
  void update_care();

  void* block_;
  detail::site where_;
  std::mutex mutex_;
  std::atomic<bool> needs_care_ = false;
  ir::interval_set on_host_;
  std::vector<replica> replicas_;
  std::list<loan> loans_;
  std::string why_lost_;
  double launches_since_write_ = 0;
  double launches_since_access_ = 0;
  std::vector<double> last_split_;
};

}  // namespace yoke::runtime

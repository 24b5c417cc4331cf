#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <vector>

#include "accelerator/accelerator.hpp"
#include "accelerator/chunk_plan.hpp"
#include "fork_gate.hpp"
#include "home.hpp"
#include "launch/report_entries.hpp"

namespace yoke::runtime {

/// One buffer: its memory on the host, its copies on devices, and which bytes are up to date where. Bytes are named by
/// their addresses on the host. Data passes between devices through the host, unless one reaches the other's memory. A
/// byte that no place holds is lost. Any thread may call anything.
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

  /// How many bytes the host lacks.
  [[nodiscard]] std::int64_t bytes_away() const { return bytes_away_; }
  [[nodiscard]] bool is_home() const { return bytes_away_ == 0; }
  /// Throws data_lost_error, with a message that follows the name of whoever asked.
  void bring_home(const ir::interval_set& needed, fetch_count& fetched);
  void host_wrote(const ir::interval_set& part);
  /// Fetches those of the bytes that can be had.
  void try_to_bring_home(const ir::interval_set& part, fetch_count& fetched);
  void forget_on_devices(const ir::interval_set& part);
  /// The program itself reads or writes here, which is not to be expected of a buffer that should stay on a device.
  void note_access(ir::interval part, bool writes);
  void write(ir::interval part, const void* from);

  struct loan {
    ir::interval part;
    bool writable;
    detail::site where;
    std::shared_ptr<devices::allocation> on_device{};  ///< The copy that is lent, unless it is the host's.
  };
  std::list<loan>::iterator lend(const loan& terms);
  void take_back(std::list<loan>::iterator lent);
  /// False if loan_against has nothing to do.
  [[nodiscard]] bool needs_checking() const { return needs_checking_; }
  /// One that a launch with these accesses would break.
  std::optional<loan> loan_against(const ir::interval_set& reads, const ir::interval_set& writes,
                                   bool only_on_devices = false);

  // The side of the program's own code for a device: see program_sharing.cpp.

  /// Makes the program's memory the buffer's only copy, which is kept to the end.
  void adopt(devices::accelerator& device, std::shared_ptr<devices::allocation> memory);
  /// The device with that memory, or null.
  [[nodiscard]] devices::accelerator* adopted_on() const { return adopted_on_; }
  bool is_programs_in(const devices::connection& link);
  /// Whether evict() would free a copy.
  bool can_leave(const devices::connection& link);
  /// Brings all of the buffer to the device, and lends that copy. The caller has that device's turn, unless no launch
  /// can be using the buffer. Throws data_lost_error or device_error.
  std::list<loan>::iterator lend_on(devices::accelerator& device, loan terms);
  /// Waits for the program's commands.
  void take_back_from_device(std::list<loan>::iterator lent);

  // A device's side. The caller has that device's turn.

  /// The buffer's copy in that context, or null. It begins at bytes.first, and counts as just used.
  std::shared_ptr<devices::allocation> use_copy_in(const devices::connection& link);
  /// The same, and it is made if there is none. Throws device_error.
  std::shared_ptr<devices::allocation> make_copy_in(devices::accelerator& device, devices::connection& link);
  /// When a launch last used the copy, or nothing if there is none.
  std::optional<std::uint64_t> last_use_in(const devices::connection& link);
  /// Whether the context has all of it, and none is lent.
  bool is_whole_in(const devices::connection& link);
  /// How many of those bytes the context lacks.
  std::int64_t bytes_missing_in(const devices::connection& link, const ir::interval_set& needed);
  /// For a chunk that is about to start. `missing` gets what the caller must upload, which is on the host and counts as
  /// on the device from now on. `only_there` gets what the chunk writes of which there is no other copy. Both must be
  /// empty before. Throws data_lost_error.
  void reserve(const devices::connection& link, const devices::transfer_plan& chunk, ir::interval_set& missing,
               ir::interval_set& only_there, fetch_count& fetched);
  void device_wrote(const devices::connection& link, const ir::interval_set& part);
  void forget_in(const devices::connection& link, const ir::interval_set& part);
  void lose(const ir::interval_set& part, std::string why);
  /// Brings home what only that context has, and frees its copy. If that fails, the copy stays.
  void evict(const devices::connection& link, fetch_count& fetched);

  // The scheduler's side: see buffer_whereabouts.cpp.

  /// The device with the only copy of all those bytes, or null.
  devices::accelerator* holder_of(ir::interval part);
  struct holding {
    devices::accelerator* device;
    ir::interval_set bytes;
  };
  /// The devices that have the only copy of some of those bytes, each with all that it has of them.
  std::vector<holding> holdings_of(ir::interval part);
  void count_launch();
  /// Fills in where the interval is.
  void describe(ir::interval used, scheduler::data_use& into);
  /// The same for all of the buffer, and for those devices.
  scheduler::past_buffer describe(std::span<const scheduler::device_model> places);
  std::vector<double> last_split();
  void remember_split(std::vector<double> fractions);

  const ir::interval bytes;
  const std::size_t element_size;
  /// For views. It ends with the yoke::buffer, even if a span keeps the memory.
  detail::lifetime life;
  void end_life() { ++*generation_; }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  struct replica {
    devices::accelerator* device;
    std::shared_ptr<devices::allocation> memory;
    ir::interval_set valid{};
    std::uint64_t last_use = 0;
    bool is_programs = false;
  };

  replica* replica_in(const devices::connection& link);
  /// Whether the program has its address, so that it must stay.
  [[nodiscard]] bool is_pinned(const replica& copy) const;
  /// Returns those of the `lacking` bytes that must still be uploaded. They are on the host then.
  ir::interval_set gather_for(replica& copy, ir::interval_set lacking, fetch_count& fetched);
  [[nodiscard]] bool is_scattered() const;
  /// The destructors of globals may read buffers when the drivers are gone.
  static void fetch_all_at_exit();
  /// Brings home what can be.
  void rescue();
  void fetch(replica& from, const ir::interval_set& wanted, fetch_count& fetched);
  void require_on_host(const ir::interval_set& needed, fetch_count& fetched);
  void wrote(const replica* writer, const ir::interval_set& part);
  void tidy();
  /// After any change of the records.
  void update_flags();

  void* block_;
  std::atomic<std::uint64_t>* generation_ = nullptr;
  detail::site where_;
  support::mutex mutex_;
  std::atomic<bool> needs_care_ = false;
  std::atomic<bool> needs_checking_ = false;
  std::atomic<std::int64_t> bytes_away_ = 0;
  ir::interval_set on_host_;
  std::vector<replica> replicas_;
  std::list<loan> loans_;
  devices::accelerator* adopted_on_ = nullptr;
  std::string why_lost_;
  /// Only hints, so their races do no harm.
  std::atomic<double> launches_since_write_ = 0;
  std::atomic<double> launches_since_access_ = 0;
  std::vector<double> last_split_;
};

}  // namespace yoke::runtime

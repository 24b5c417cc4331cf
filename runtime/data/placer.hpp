#pragma once

#include "data/launch_buffers.hpp"
#include "data/survey.hpp"

namespace yoke::runtime {

/// One chunk's data on its device.
struct placed_chunk {
  ir::interval items;
  ir::footprint regions;
  std::vector<devices::placement> places{};
  ir::interval_set reads{};
  ir::interval_set writes{};
  ir::interval_set owned{};                    ///< The part of `writes` among which no other chunk may write meanwhile.
  std::vector<ir::interval_set> only_there{};  ///< By alias set: what it writes of which the host had no copy.
};

/// Decides where a launch's data lies on one OpenCL device, and keeps the buffers' records as its chunks come and go.
/// The caller has the device's turn.
class placer {
 public:
  /// Only plans. Buffers that fit stay on the device, and the rest streams through it.
  placer(devices::device& device, const variant& code, const launch& call, const launch_buffers& buffers,
         const survey& data);

  [[nodiscard]] bool copies() const { return copies_; }
  [[nodiscard]] bool keeps(std::size_t alias) const { return plan_[alias].kind == stay::with_its_buffer; }

  /// Empty unless even a usual item is too much for the device's memory.
  std::string why_too_large;
  std::int64_t most_items;
  std::size_t depth;

  /// Evicts other buffers as needed, and allocates. Throws device_error.
  void open(bool has_siblings, fetch_count& fetched);
  /// Whether there is room for such a chunk, once the device is open.
  [[nodiscard]] bool holds(const ir::footprint& regions) const;
  /// Decides each alias set's place, and what the chunk must own.
  void plan(placed_chunk& chunk) const;
  /// Brings what it needs to the host, and fills in the copies. Throws data_lost_error.
  void prepare(placed_chunk& chunk, fetch_count& fetched);
  void commit(const placed_chunk& chunk) const;
  /// Returns false if running the chunk again might apply its items twice.
  bool roll_back(const placed_chunk& chunk, devices::aftermath left, const std::string& reason) const;
  /// After a failure: brings all buffers home from the device, while it may still answer.
  void evacuate(fetch_count& fetched);

 private:
  enum class stay : std::uint8_t { for_a_chunk, for_the_launch, with_its_buffer };

  struct alias_plan {
    stay kind = stay::for_a_chunk;
    std::shared_ptr<devices::allocation> memory{};
    std::int64_t origin = 0;
    bool is_misaligned = false;   ///< Where it is, for a foreign kernel. A window begins at the chunk's first element.
    ir::interval_set uploaded{};  ///< Of one that stays for the launch.
  };

  void choose_what_stays();
  void limit_chunks(const variant& code);
  /// The device memory that a chunk needs besides what stays, and its largest block.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> chunk_bytes(const ir::footprint& regions) const;

  devices::device& device_;
  devices::device_memory& memory_;
  const launch& call_;
  const launch_buffers& buffers_;
  const survey& data_;
  bool copies_;
  bool has_siblings_ = false;
  std::vector<alias_plan> plan_;
  std::uint64_t staying_bytes_ = 0;
  std::uint64_t streaming_bytes_ = 0;
  std::uint64_t chunk_room_ = 0;
};

}  // namespace yoke::runtime

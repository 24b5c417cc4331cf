#pragma once

#include "accelerator/chunk_run.hpp"
#include "data/launch_buffers.hpp"

namespace yoke::runtime {

/// A chunk's plan, and where its data is this time. The lists are by alias set.
struct placed_chunk {
  devices::chunk_plan plan;
  std::vector<devices::placement> placements = std::vector<devices::placement>(plan.transfers.size());
  /// What it writes of which the host had no copy.
  std::vector<ir::interval_set> only_there = std::vector<ir::interval_set>(plan.transfers.size());
};

/// Carries out a memory plan on one accelerator, and keeps the buffers' records as the launch's chunks come and go. It
/// can be opened again for each launch that has the same plan. The caller has the device's turn.
class placer {
 public:
  placer(devices::accelerator& on, memory_plan planned)
      : device(on), plan(std::move(planned)), blocks_(plan.aliases.size()) {}

  /// Evicts other buffers as needed, and allocates. Throws device_error.
  void open(std::shared_ptr<devices::connection> link, const launch_buffers& buffers, bool has_siblings,
            fetch_count& fetched);
  /// Lets go of all memory. No chunk may be in flight.
  void close();

  /// The rest is for while it is open.
  [[nodiscard]] devices::connection& link() const { return *link_; }
  /// Whether there is room for such a chunk.
  [[nodiscard]] bool holds(const ir::footprint& regions) const;
  /// Before prepare(), for a chunk with siblings. Brings to the host what they may read among the elements that it
  /// writes, since those cannot be fetched while it runs.
  void fetch_borders(const variant& code, const launch_request& call, const devices::chunk_plan& chunk,
                     fetch_count& fetched) const;
  /// Brings what the chunk needs to the host, and fills in its placements. Throws data_lost_error or device_error.
  void prepare(placed_chunk& chunk, fetch_count& fetched);
  /// One of these three follows, and lets go of the chunk's memory.
  void commit(placed_chunk& chunk) const;
  /// For a sequence of which only the first launches ran, which wrote those bytes and no window.
  void commit_part(placed_chunk& chunk, std::span<const ir::interval_set> written) const;
  /// Returns false if running the chunk again might apply its items twice.
  bool roll_back(placed_chunk& chunk, devices::aftermath left, const std::string& reason) const;

  devices::accelerator& device;
  const memory_plan plan;

 private:
  /// Of an alias set that stays for longer than a chunk.
  struct lasting_block {
    std::shared_ptr<devices::allocation> memory{};
    std::int64_t origin = 0;
    ir::interval_set uploaded{};  ///< Unless a buffer keeps that record.
  };

  void note_write(std::size_t alias, devices::place where, const ir::interval_set& written) const;
  void make_room(fetch_count& fetched) const;
  /// `hulls` is by alias set, and empty for those that are not in the host's memory.
  void wrap(const std::vector<ir::interval>& hulls);

  std::vector<lasting_block> blocks_;
  std::shared_ptr<devices::connection> link_;
  const launch_buffers* buffers_ = nullptr;
  std::uint64_t chunk_room_ = 0;
};

}  // namespace yoke::runtime

#pragma once

// Which ranks hold which bytes of a buffer. Every rank keeps the same record, in its own addresses, so they all know
// what must travel without asking.

#include <yoke/detail/rank_link.hpp>

#include "data/buffer_state.hpp"

namespace yoke::runtime::ranks {

/// A set of addresses for each rank.
using by_rank = std::vector<ir::interval_set>;

/// What this rank sends and receives in one go.
class shipment {
 public:
  /// `buffer` is null for a view's memory.
  void send(int to, buffer_state* buffer, const ir::interval_set& part);
  void receive(int from, buffer_state* buffer, const ir::interval_set& part);
  /// Returns the error of a device that had the only copy of something to send. Others then got stale bytes for it.
  [[nodiscard]] std::exception_ptr deliver(const detail::rank_link& link);

  std::int64_t bytes_received = 0;

 private:
  std::vector<detail::transfer> sends_;
  std::vector<detail::transfer> receives_;
  std::vector<std::pair<buffer_state*, ir::interval_set>> leaving_;
  std::vector<std::pair<buffer_state*, ir::interval_set>> arriving_;
};

/// A buffer that a shared launch has written.
struct spread_buffer {
  spread_buffer(std::shared_ptr<buffer_state> of, std::uint64_t its_number, int ranks)
      : buffer(std::move(of)), number(its_number), held(static_cast<std::size_t>(ranks), buffer->bytes) {}

  [[nodiscard]] bool all_hold(const ir::interval_set& part) const;
  /// Adds this rank's part in giving each what it needs, and records that as done.
  void supply(const by_rank& needed, int own_rank, shipment& into);
  void record_writes(const by_rank& written);
  /// Every rank has made or got the same bytes.
  void record_common(const ir::interval_set& part);

  /// It outlives the program's buffer until every rank has let go, since others may yet ask for its bytes.
  std::shared_ptr<buffer_state> buffer;
  std::uint64_t number;  ///< From 1, and the same on every rank.
  by_rank held;
  bool is_let_go_here = false;
  int ranks_letting_go = 0;
};

}  // namespace yoke::runtime::ranks

#pragma once

// Where yoke::mpi hands the core a way to reach other processes, so that the core does not depend on MPI.

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <string>

namespace yoke::detail {

struct transfer {
  int rank;
  std::span<std::byte> bytes;
};

/// Both functions return when this rank's part is done, and end the job if they cannot do it.
struct rank_link {
  int rank = 0;
  int ranks = 1;
  std::string node{};  ///< The same for ranks that share a machine.
  /// Puts each rank's `own` into `all`, in order.
  std::function<void(std::span<const std::byte> own, std::span<std::byte> all)> gather_all{};
  /// Between two ranks, transfers match in their order.
  std::function<void(std::span<const transfer> sends, std::span<const transfer> receives)> exchange{};
};

/// Every rank calls these, on one thread. Between them, that thread's launches are shared between the ranks.
void join_ranks(rank_link link);
void leave_ranks() noexcept;

/// Calls `work`, and returns when every rank has. If it throws on any, it throws on all.
void run_on_all_ranks(const std::function<void()>& work);

}  // namespace yoke::detail

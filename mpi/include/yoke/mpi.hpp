#pragma once

// Shares launches between the processes that mpirun starts. Link yoke::mpi.

#include <mpi.h>

#include <functional>
#include <yoke/yoke.hpp>

namespace yoke::mpi {

/// While it lives, each launch from the thread that made it is divided between the ranks. Every rank makes one, before
/// its first launch, and then makes the same launches on the same data. Ranks that do not all get a rank_error.
class session {
 public:
  /// For all of the job's processes. It starts MPI and ends it, unless the program has started it.
  session();
  /// For those of a communicator. Yoke's messages never meet the program's.
  explicit session(MPI_Comm ranks);
  /// Waits for the other ranks. A buffer's elements that this one has not read by then are lost to it.
  ~session();
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  /// Calls `work`, and returns when every rank has. If it throws on one, the others get a rank_error with its message.
  void run(const std::function<void()>& work) const;

 private:
  void join(MPI_Comm ranks);

  MPI_Comm own_ = MPI_COMM_NULL;
  bool started_mpi_ = false;
};

}  // namespace yoke::mpi

/// For a program that loads this library only when it finds itself under mpirun: runs `work` in a session.
extern "C" void yoke_mpi_run(const std::function<void()>& work);

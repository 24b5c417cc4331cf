#include <unistd.h>

#include <array>
#include <yoke/detail/rank_link.hpp>
#include <yoke/mpi.hpp>

namespace yoke::mpi {
namespace {

constinit bool has_session = false;
constinit pid_t process_of_session = 0;

void exchange(MPI_Comm ranks, std::span<const detail::transfer> sends, std::span<const detail::transfer> receives) {
  std::vector<MPI_Request> requests;
  const auto post = [&](std::span<const detail::transfer> all, auto begin) {
    // MPI counts in an int.
    constexpr std::size_t longest = std::size_t{1} << 30;
    for (const auto& [rank, bytes] : all) {
      for (std::size_t at = 0; at < bytes.size(); at += longest)
        begin(&bytes[at], static_cast<int>(std::min(bytes.size() - at, longest)), MPI_BYTE, rank, 0, ranks,
              &requests.emplace_back());
    }
  };
  post(receives, MPI_Irecv);
  post(sends, MPI_Isend);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

bool holds(int (*query)(int*)) {
  int answer = 0;
  query(&answer);
  return answer != 0;
}

}  // namespace

session::session() : started_mpi_(!holds(MPI_Initialized)) {
  int provided = 0;
  if (started_mpi_) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  join(MPI_COMM_WORLD);
}

session::session(MPI_Comm ranks) { join(ranks); }

void session::join(MPI_Comm ranks) {
  if (has_session) throw usage_error("a second yoke::mpi::session is made while the first lives.\nMake one, in main.");
  if (!holds(MPI_Initialized) || holds(MPI_Finalized) || ranks == MPI_COMM_NULL) {
    throw usage_error(
        "a yoke::mpi::session has no communicator, or MPI is not running.\nTo hand one over, or to have one session "
        "after "
        "another, call MPI_Init and MPI_Finalize yourself.");
  }
  MPI_Comm_dup(ranks, &own_);
  MPI_Comm_set_errhandler(own_, MPI_ERRORS_ARE_FATAL);
  detail::rank_link link;
  MPI_Comm_rank(own_, &link.rank);
  MPI_Comm_size(own_, &link.ranks);
  std::array<char, MPI_MAX_PROCESSOR_NAME> node{};
  int length = 0;
  MPI_Get_processor_name(node.data(), &length);
  link.node = node.data();
  link.gather_all = [this](std::span<const std::byte> own, std::span<std::byte> all) {
    const auto size = static_cast<int>(own.size());
    MPI_Allgather(own.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, own_);
  };
  link.exchange = std::bind_front(exchange, own_);
  detail::join_ranks(std::move(link));
  has_session = true;
  process_of_session = getpid();
}

session::~session() {
  // The child of a fork is no rank.
  if (getpid() != process_of_session) return;
  if (holds(MPI_Finalized)) {
    std::fputs("yoke: MPI_Finalize was called while a yoke::mpi::session lives. End the session's scope first.\n",
               stderr);
    std::abort();
  }
  detail::leave_ranks();
  has_session = false;
  MPI_Comm_free(&own_);
  if (started_mpi_) MPI_Finalize();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it needs a session.
void session::run(const std::function<void()>& work) const { detail::run_on_all_ranks(work); }

}  // namespace yoke::mpi

void yoke_mpi_run(const std::function<void()>& work) { yoke::mpi::session().run(work); }

// Joining and leaving, each thread's role, and this rank's part of its machine.

#include <sched.h>
#include <xxhash.h>

#include <algorithm>

#include "host/threads.hpp"
#include "launch/device_choice.hpp"
#include "process_hooks.hpp"
#include "ranks/communicator.hpp"
#include "ranks/ranks.hpp"
#include "ranks/shared_launch.hpp"

namespace yoke {
namespace runtime::ranks {
namespace {

constinit thread_local role own_role = role::alone;
constinit std::atomic<bool> is_joined = false;

struct membership {
  support::mutex mutex;
  std::shared_ptr<communicator> joined;
};

/// Never destroyed: globals may launch.
membership& the_membership() {
  static auto* const only = [] {
    // The child of a fork is no rank, and cannot reach any.
    support::after_fork([] { own_role = role::alone; });
    return new membership;
  }();
  return *only;
}

struct seat {
  std::uint64_t node;
  cpu_set_t cpus;
};

seat own_seat(const std::string& node) {
  seat own{XXH3_64bits(node.data(), node.size()), {}};
  sched_getaffinity(0, sizeof own.cpus, &own.cpus);
  return own;
}

/// Each CPU is dealt to whichever of the ranks that may use it has the fewest so far.
unsigned cpus_dealt_to(const seat& own, std::span<const seat> seats) {
  std::map<const seat*, unsigned> dealt;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    const seat* poorest = nullptr;
    for (const seat& each : seats) {
      if (each.node == own.node && CPU_ISSET(cpu, &each.cpus) && (poorest == nullptr || dealt[&each] < dealt[poorest]))
        poorest = &each;
    }
    ++dealt[poorest];
  }
  return dealt[&own];
}

void divide_machine(const communicator& all) {
  const std::vector<seat> seats = all.gather(own_seat(all.link.node));
  const auto own = seats.begin() + all.link.rank;
  const auto neighbours = static_cast<unsigned>(std::ranges::count(seats, own->node, &seat::node));
  if (neighbours > 1)
    devices::limit_host_threads(std::min(cpus_dealt_to(*own, seats), devices::cpu_quota().value_or(~0U) / neighbours));
  set_rank_position({all.link.rank, all.link.ranks}, neighbours > 1);
}

}  // namespace

std::shared_ptr<communicator> current_communicator() {
  if (!is_joined) return nullptr;
  const std::lock_guard lock(the_membership().mutex);
  return the_membership().joined;
}

role thread_role() { return own_role; }

scoped_role::scoped_role(role wanted) : before_(own_role) { own_role = before_ == role::alone ? before_ : wanted; }

scoped_role::~scoped_role() { own_role = before_; }

void pass_on_failure() {
  if (own_role != role::alone) current_communicator()->announce(std::current_exception());
}

}  // namespace runtime::ranks

using namespace runtime::ranks;

void detail::join_ranks(rank_link link) {
  if (link.ranks == 1) return;
  const auto all = std::make_shared<communicator>(std::move(link));
  divide_machine(*all);
  begin_sharing(*all);
  const std::lock_guard lock(the_membership().mutex);
  the_membership().joined = all;
  is_joined = true;
  own_role = role::shared;
}

// NOLINTNEXTLINE(bugprone-exception-escape): without the memory for a round, ending the job is all that is left.
void detail::leave_ranks() noexcept {
  if (!is_joined) return;
  current_communicator()->leave();
  own_role = role::alone;
  is_joined = false;
  runtime::set_rank_position({}, false);
  const std::lock_guard lock(the_membership().mutex);
  the_membership().joined = nullptr;
}

void detail::run_on_all_ranks(const std::function<void()>& work) {
  telling_others(work);
  if (own_role != role::alone) current_communicator()->agree({ballot::kind::finish}, [] { return "has finished"; });
}

}  // namespace yoke

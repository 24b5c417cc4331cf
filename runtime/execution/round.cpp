#include "execution/round.hpp"

#include <algorithm>
#include <list>

#include "accelerator/signal_guard.hpp"
#include "execution/workers.hpp"
#include "helper_threads.hpp"
#include "host/threads.hpp"

namespace yoke::runtime {
namespace {

void run_worker(worker_context& worker) noexcept {
  try {
    (worker.own.device->is_host() ? work_on_host : work_on_accelerator)(worker);
  } catch (...) {
    worker.queue.abort(std::current_exception());
  }
  worker.queue.leave(worker.account.sum, worker.fetched);
}

}  // namespace

std::vector<scheduler::observation> run_round(const variant& code, launch& call, const launch_buffers& buffers,
                                              std::span<participant> devices, const scheduler::workload& work,
                                              const scheduler::decision& taken, scheduler::policy& policy) {
  const auto count = std::ranges::count_if(taken.shares, [](ir::interval share) { return share.size() > 0; });
  chunk_queue queue(call, policy, static_cast<std::size_t>(count));
  std::list<worker_context> workers;
  for (std::size_t k = 0; k < devices.size(); ++k) {
    const ir::interval share = taken.shares[k];
    if (share.size() == 0) continue;
    const double seconds = cost_of(work, taken.devices[k], share, scheduler::horizon::this_launch).seconds();
    workers.push_back({code,
                       call,
                       buffers,
                       queue,
                       count > 1,
                       k,
                       devices[k],
                       {call, *devices[k].device, taken.devices[k], seconds / static_cast<double>(share.size())}});
  }

  // Some drivers compile again when they first launch.
  const devices::signal_guard guard;
  for (auto other = std::next(workers.begin()); other != workers.end(); ++other) {
    try {
      support::run_on_helper([other] { run_worker(*other); });
    } catch (...) {
      queue.abort(std::current_exception());
      queue.leave(other->account.sum, {});
    }
  }
  devices::run_isolated([&] { run_worker(workers.front()); });
  queue.close();
  std::vector<scheduler::observation> seen(devices.size());
  for (const worker_context& worker : workers) seen[worker.index] = worker.account.seen;
  return seen;
}

}  // namespace yoke::runtime

#include "api/open_batches.hpp"

#include <yoke/batch.hpp>
#include <yoke/error.hpp>

#include "api/batch_queue.hpp"
#include "execution/tasks.hpp"
#include "process_hooks.hpp"

namespace yoke::runtime {
namespace {

struct batch_list {
  support::mutex mutex;
  std::vector<std::shared_ptr<batch_queue>> open;
  std::shared_ptr<batch_queue> spare;  ///< So that a short batch allocates nothing.
};

constinit std::atomic<std::size_t> open_count = 0;
constinit thread_local batch_queue* innermost = nullptr;

/// Never destroyed: globals may have batches.
batch_list& the_list() {
  static auto* const only = [] {
    support::after_fork([] {
      std::erase_if(the_list().open, [](const auto& each) { return each->owner != std::this_thread::get_id(); });
      open_count = the_list().open.size();
      for (const auto& each : the_list().open) each->after_fork();
    });
    return new batch_list;
  }();
  return *only;
}

std::vector<std::shared_ptr<batch_queue>> open_batches() {
  const std::lock_guard lock(the_list().mutex);
  return the_list().open;
}

void settle_batches(ir::interval bytes, bool writes, const batch_queue* except) {
  if (open_count <= (except == nullptr ? 0U : 1U) || batch_queue::is_running_here()) return;
  for (const auto& each : open_batches()) {
    if (each.get() != except && each->is_in_the_way(bytes, writes)) each->settle();
  }
}

/// While it lives, it is its thread's innermost batch.
class open_batch {
 public:
  open_batch() {
    batch_list& all = the_list();
    const std::lock_guard lock(all.mutex);
    queue = all.spare ? std::exchange(all.spare, nullptr) : std::make_shared<batch_queue>();
    queue->owner = std::this_thread::get_id();
    all.open.push_back(queue);
    open_count = all.open.size();
    innermost = queue.get();
  }
  ~open_batch() {
    innermost = outer;
    batch_list& all = the_list();
    const std::lock_guard lock(all.mutex);
    std::erase(all.open, queue);
    open_count = all.open.size();
    if (has_ended_well && queue.use_count() == 1) std::swap(all.spare, queue);
  }
  open_batch(const open_batch&) = delete;
  open_batch& operator=(const open_batch&) = delete;

  std::shared_ptr<batch_queue> queue;
  bool has_ended_well = false;
  batch_queue* const outer = innermost;
};

}  // namespace

batch_queue* own_batch() { return innermost; }

void await_earlier_launches(ir::interval bytes, bool writes) {
  settle_batches(bytes, writes, nullptr);
  if (any_task_pending()) wait_for_tasks({bytes, writes ? bytes : ir::interval{}});
}

void settle_batches(const variant& code, const launch_request& call, const batch_queue* except) {
  for (std::size_t k = 0; const detail::memory& array : call.bound.arrays) {
    const std::int64_t first = ir::address_of(array);
    settle_batches({first, first + ir::extent_of(array)}, code.written[k++], except);
  }
}

void await_earlier_launches(const variant& code, const launch_request& call, const batch_queue* except) {
  settle_batches(code, call, except);
  if (any_task_pending()) wait_for_tasks(touched_by(code.footprint(call, 0, call.range.items())));
}

void outlast_launches(ir::interval bytes) {
  if (open_count > 0) {
    for (const auto& each : open_batches()) {
      try {
        if (each->is_in_the_way(bytes, true)) each->settle();
      } catch (...) {  // NOLINT(bugprone-empty-catch): the batch keeps its error.
      }
    }
  }
  if (any_task_pending()) outlast_tasks(bytes);
}

void await_batches_helpers() {
  for (const auto& each : open_batches()) each->await_helper();
}

}  // namespace yoke::runtime

// The launches before an exception have their effect, as they would without the batch.
yoke::report yoke::detail::run_batch(void (*call)(void* body), void* body) {
  if (ir::is_tracing()) throw usage_error("yoke::batch is called inside a kernel.\nPut it round the launches.");
  runtime::refuse_inside_progress("yoke::batch is called");
  if (runtime::batch_queue* const outer = runtime::own_batch()) outer->settle();
  runtime::open_batch own;
  try {
    call(body);
  } catch (...) {
    own.queue->settle();
    throw;
  }
  own.queue->settle();
  report total = own.queue->finish();
  own.has_ended_well = true;
  return own.outer != nullptr && total.batch.launches > 0 ? own.outer->count(std::move(total)) : total;
}

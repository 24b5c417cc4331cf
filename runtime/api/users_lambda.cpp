#include "api/users_lambda.hpp"

#include "api/batch_queue.hpp"
#include "execution/tasks.hpp"
#include "trace/repeatable.hpp"

namespace yoke::runtime {
namespace {

/// The lambdas and lines that have been traced with no fault. If a key's few places are full, it counts as known.
class traced_lines {
 public:
  /// Where to note a key that is new, or null.
  std::atomic<std::uint64_t>* place_for(std::uint64_t key) {
    constexpr std::size_t most_tried = 16;
    for (std::size_t k = 0; k < most_tried; ++k) {
      std::atomic<std::uint64_t>& place = keys_[((key >> 32) + k) % keys_.size()];
      const std::uint64_t held = place.load(std::memory_order_relaxed);
      if (held == key || held == 0) return held == 0 ? &place : nullptr;
    }
    return nullptr;
  }

 private:
  std::array<std::atomic<std::uint64_t>, 8192> keys_{};
};

constinit traced_lines lines_traced;

}  // namespace

// Beyond a captured variable's first bytes may lie its neighbours, and an asynchronous launch may be writing to those.
void trace_users_lambda(ir::trace& into, const detail::traced_body& body, std::uintptr_t identity,
                        const ir::origin& source, bool always) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  const std::uint64_t key = (identity * odd + static_cast<std::uint64_t>(source.where.line)) * odd | 1;
  std::atomic<std::uint64_t>* const place = lines_traced.place_for(key);
  const auto reach = [] { return any_task_pending() || batch_queue::any_has_helper() ? 4 : 64; };
  ir::record_trace(into, body, source, {.reach = place == nullptr && !always ? 0 : reach()});
  if (place != nullptr) place->store(key, std::memory_order_relaxed);
}

std::shared_ptr<program> program_of_lambda(ir::trace& into, const detail::traced_body& body, std::uintptr_t identity,
                                           const ir::origin& source, bool always) {
  trace_users_lambda(into, body, identity, source, always);
  std::shared_ptr<program> code = program_for(into, identity);
  if (always || !code->is_repeatable.load(std::memory_order_relaxed)) {
    ir::require_repeatable(into, body, source);
    code->is_repeatable.store(true, std::memory_order_relaxed);
  }
  return code;
}

}  // namespace yoke::runtime

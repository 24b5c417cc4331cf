#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "function_ref.hpp"

namespace yoke::devices {

/// The whole CPUs that this process's control groups (version 1 or 2) allow, rounded up, if they set a quota.
std::optional<unsigned> cpu_quota(const std::filesystem::path& root = "/");

/// YOKE_HOST_THREADS, or else the CPUs of the affinity mask, within the quota. Decided at the first call.
unsigned host_thread_count();

/// Whether the process may use a CPU that none of those threads needs.
bool host_has_spare_cpu();

/// Lowers that count, to no less than 1, unless it is decided already or YOKE_HOST_THREADS is set.
void limit_host_threads(unsigned most);

/// The children of later forks run their loops on helpers instead of oneTBB's threads, as they do once this process has
/// used oneTBB.
void keep_children_from_tbb();

/// Calls `work`. While it waits for the host's threads, this thread takes on no task from outside it, which might need
/// a lock that the caller holds.
void run_isolated(support::function_ref<void()> work);

/// While one lives, this thread's loops stay on it. It is for a caller that has already given each thread its part.
class single_thread_scope {
 public:
  single_thread_scope();
  ~single_thread_scope();
  single_thread_scope(const single_thread_scope&) = delete;
  single_thread_scope& operator=(const single_thread_scope&) = delete;

  static bool is_open();

 private:
  bool was_open_;
};

/// Calls `body(context, from, to)` for runs that together make up [0, count), on the host's threads, and passes on an
/// exception. Runs of at most `grain` are not split.
void run_on_host_threads(std::int64_t count, std::int64_t grain, void (*body)(const void*, std::int64_t, std::int64_t),
                         const void* context);

template <class Body>
void run_on_host_threads(std::int64_t count, std::int64_t grain, const Body& body) {
  const auto call = [](const void* context, std::int64_t from, std::int64_t to) {
    (*static_cast<const Body*>(context))(from, to);
  };
  run_on_host_threads(count, grain, call, &body);
}

}  // namespace yoke::devices

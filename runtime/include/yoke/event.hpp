#pragma once

#include <memory>
#include <yoke/report.hpp>

namespace yoke {
namespace detail {
struct task;
}

/// An asynchronous launch. Copies refer to the same launch, which goes on if they are all destroyed. Any thread may use
/// it.
class event {
 public:
  /// One that has ended, with an empty report.
  event() = default;
  /// Internal.
  explicit event(std::shared_ptr<detail::task> launch) : task_(std::move(launch)) {}

  /// Sleeps until the launch has ended. Returns its report, or throws its error.
  report wait() const;
  /// Whether wait() would not sleep.
  [[nodiscard]] bool done() const;
  /// The part of its items that have run, from 0 to 1.
  [[nodiscard]] double progress() const;
  /// Stops the launch after the chunks that are running. Unless they were its last, wait() throws cancelled_error.
  void cancel() const;

  /// Internal.
  [[nodiscard]] const std::shared_ptr<detail::task>& task() const { return task_; }

 private:
  std::shared_ptr<detail::task> task_;
};

}  // namespace yoke

#pragma once

// The steps that every kind of launch takes, from its options to its report.

#include <yoke/range.hpp>

#include "execution/ready_launch.hpp"
#include "function_ref.hpp"
#include "ir/print_log.hpp"
#include "programs/program.hpp"

namespace yoke::runtime {

/// The vectors that a launch fills. Each thread keeps a set, so that a warm launch allocates only its report.
struct workspace {
  ir::trace recorded;
  ir::launch_layout layout;
  ir::fault_record faults;
  ir::print_log printed;
};

/// Lends the thread's workspace. While a launch waits, its thread may start another, which then gets a new one. So does
/// a launch from a global's destructor, when the thread's own is gone.
class borrowed_workspace {
 public:
  borrowed_workspace();
  ~borrowed_workspace();
  borrowed_workspace(const borrowed_workspace&) = delete;
  borrowed_workspace& operator=(const borrowed_workspace&) = delete;

  workspace& operator*() const { return *held_; }
  workspace* operator->() const { return held_; }

 private:
  workspace* held_;
};

/// Throws usage_error for 2^63 items or more. An empty range has no item in any dimension.
ir::box checked_range(const detail::index_space& items, const ir::origin& source);

/// Checks the range and the settings. The result refers to `given`.
launch open_launch(const detail::index_space& items, const options& given, detail::site where);

/// Calls `run()` unless the range is empty, and returns the report. `ran` is as in ready_launch.
report carry_out(launch& call, support::function_ref<void()> run, const std::optional<time_span>& ran = {});

/// Finds the code for the values and arrays that are in the workspace, and binds the launch to those. Throws if
/// the launch is certain to be wrong.
std::shared_ptr<kernel_state> bind(program& code, workspace& space, launch& call, const users_checks* users = nullptr);

/// Binds a launch that is not empty, and returns its code.
using code_finder = support::function_ref<std::shared_ptr<kernel_state>(workspace&, launch&)>;

/// The launch has ended when it returns.
report run_now(const detail::index_space& items, const options& given, detail::site where, code_finder prepare);

/// The same, unless the thread is in a batch, which may hold it back and fuse it. For that, `prepare` leaves the whole
/// trace in the workspace.
report run_or_queue(const detail::index_space& items, const options& given, detail::site where, code_finder prepare);

/// A launch with all that it needs to run after its call has returned.
struct held_launch {
  void bind_to(std::shared_ptr<kernel_state> chosen) {
    code = std::move(chosen);
    ready = {code.get(), call ? &*call : nullptr};
  }

  options given{};
  workspace space{};
  std::optional<launch> call{};
  std::shared_ptr<kernel_state> code{};
  ready_launch ready{};
};

/// Runs it, unless it has run together with others, and returns its report or throws its error.
report run_held(held_launch& own);

/// Prepares now, and runs on a helper. `owner` lives until the launch has ended.
event run_later(const detail::index_space& items, const options& given, detail::site where, std::shared_ptr<void> owner,
                code_finder prepare);

}  // namespace yoke::runtime

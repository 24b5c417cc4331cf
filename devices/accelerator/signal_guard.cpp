#include "accelerator/signal_guard.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <system_error>
#include <thread>
#include <utility>

#include "accelerator/driver_code.hpp"
#include "helper_threads.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {
namespace {

using signal_action = struct sigaction;

constinit std::atomic<int> set_ups_running = 0;

signal_action action_of(int number) {
  signal_action now{};
  sigaction(number, nullptr, &now);
  return now;
}

/// Unless the program has replaced `seen` in the meantime.
void replace_action(int number, const signal_action& seen, const signal_action& by) {
  signal_action found{};
  sigaction(number, &by, &found);
  if (found.sa_handler != seen.sa_handler) sigaction(number, &found, nullptr);
}

bool has_flag(const signal_action& action, unsigned flag) {
  return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
}

void relay_division(std::size_t slot, siginfo_t* cause, void* context);

// A program that installs a handler during a launch is told that a relay was there before. It may call that, or put it
// back, at any later time. So each of the program's handlers has a relay of its own.
constexpr auto division_relays = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
  return std::array{+[](int, siginfo_t* cause, void* context) { relay_division(Slot, cause, context); }...};
}(std::make_index_sequence<16>());

/// All but `relayed` is guarded by `mutex`.
struct signal_keeper {
  /// Notes the handler as the program's, or puts that back.
  void look_at(int number) {
    const signal_action now = action_of(number);
    signal_action& own = programs[static_cast<std::size_t>(number)];
    if (now.sa_handler == own.sa_handler || guards[static_cast<std::size_t>(number)] == 0 ||
        !code.contains(reinterpret_cast<void*>(now.sa_handler))) {
      own = now;
    } else {
      // A handler for one signal only, such as LLVM's, reports a crash and mends nothing.
      if (number == SIGFPE && has_flag(now, SA_SIGINFO) && !has_flag(now, SA_RESETHAND)) skip_division = now;
      replace_action(number, now, own);
    }
    if (number == SIGFPE) set_relay();
  }

  /// Installs a relay in front of the program's handler of SIGFPE, or removes it, as is needed now.
  void set_relay() {
    signal_action& own = programs[SIGFPE];
    const signal_action before = own;
    const auto* const installed = std::ranges::find(division_relays, own.sa_sigaction);
    const bool is_needed = division_guards > 0 && skip_division.sa_sigaction != nullptr;
    if (is_needed == (installed != division_relays.end())) return;
    if (is_needed) {
      auto* slot = std::ranges::find_if(relayed, [&](auto& any) { return any.sa_handler == before.sa_handler; });
      if (slot == relayed.end()) slot = &relayed[++slots_taken % relayed.size()];
      *slot = own;
      own.sa_sigaction = division_relays[static_cast<std::size_t>(slot - relayed.begin())];
      own.sa_flags = SA_SIGINFO | (own.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART));
    } else {
      own = relayed[static_cast<std::size_t>(installed - division_relays.begin())];
    }
    replace_action(SIGFPE, before, own);
  }

  /// A driver that tries out an instruction needs its handler of SIGILL for a moment, so that one is left to the end.
  void look_meanwhile() {
    for (int number = 1; number <= SIGRTMAX; ++number) {
      if (number != SIGILL) look_at(number);
    }
  }

  void keep_watch() {
    std::unique_lock lock(mutex);
    while (set_ups_running > 0) {
      look_meanwhile();
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      lock.lock();
    }
    has_watcher = false;
  }

  /// The child of a fork has none of the threads that had guards.
  void forget_guards() {
    for (int number = 1; number <= SIGRTMAX; ++number) look_at(number);
    guards = {};
    division_guards = set_ups_running = 0;
    has_watcher = false;
    set_relay();
  }

  support::mutex mutex;
  driver_code code;
  std::array<signal_action, NSIG> programs{};
  std::array<int, NSIG> guards{};
  bool has_watcher = false;
  int division_guards = 0;
  signal_action skip_division{};
  std::array<signal_action, division_relays.size()> relayed{};
  std::size_t slots_taken = 0;
};

/// Never destroyed, since a helper uses it.
signal_keeper& the_keeper() {
  static auto* const only = [] {
    support::after_fork([] { the_keeper().forget_guards(); });
    return new signal_keeper;
  }();
  return *only;
}

// A fault is raised by an instruction of this very thread, which therefore does not hold the lock.
bool is_drivers_fault(const siginfo_t* cause) {
  if (cause == nullptr || (cause->si_code != FPE_INTDIV && cause->si_code != FPE_INTOVF)) return false;
  const std::lock_guard lock(the_keeper().mutex);
  return the_keeper().code.contains(cause->si_addr);
}

void relay_division(std::size_t slot, siginfo_t* cause, void* context) {
  if (is_drivers_fault(cause)) return the_keeper().skip_division.sa_sigaction(SIGFPE, cause, context);
  const signal_action own = the_keeper().relayed[slot];
  const bool was_sent = cause == nullptr || cause->si_code <= 0;
  if (own.sa_handler == SIG_IGN && was_sent) return;
  const bool ends_process = own.sa_handler == SIG_DFL || own.sa_handler == SIG_IGN;
  if (ends_process || has_flag(own, SA_RESETHAND)) std::signal(SIGFPE, SIG_DFL);
  if (ends_process) {
    // An instruction that faulted runs again.
    if (was_sent) std::raise(SIGFPE);
  } else if (has_flag(own, SA_SIGINFO)) {
    own.sa_sigaction(SIGFPE, cause, context);
  } else {
    own.sa_handler(SIGFPE);
  }
}

int last_signal(signal_guard::around what) { return what == signal_guard::around::launch ? SIGSYS : SIGRTMAX; }

sigset_t file_size_signal() {
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, SIGXFSZ);
  return only;
}

}  // namespace

signal_guard::signal_guard(around what) : what_(what) {
  sigaltstack(nullptr, &stack_);
  signal_keeper& keeper = the_keeper();
  const std::lock_guard lock(keeper.mutex);
  keeper.code.begin_call();
  for (int number = 1; number <= last_signal(what); ++number) {
    keeper.look_at(number);
    ++keeper.guards[static_cast<std::size_t>(number)];
  }
  if (what == around::launch) return;
  ++set_ups_running;
  try {
    if (!keeper.has_watcher) support::run_on_helper([] { the_keeper().keep_watch(); });
    keeper.has_watcher = true;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the handlers are then put back at the end.
  }
  const sigset_t too_large = file_size_signal();
  pthread_sigmask(SIG_BLOCK, &too_large, &blocked_);
}

signal_guard::~signal_guard() {
  if (what_ == around::set_up) {
    const sigset_t too_large = file_size_signal();
    const timespec at_once{};
    if (sigismember(&blocked_, SIGXFSZ) == 0) sigtimedwait(&too_large, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &blocked_, nullptr);
  }
  stack_t now{};
  sigaltstack(nullptr, &now);
  if (now.ss_sp != stack_.ss_sp) sigaltstack(&stack_, nullptr);
  signal_keeper& keeper = the_keeper();
  const std::lock_guard lock(keeper.mutex);
  for (int number = 1; number <= last_signal(what_); ++number) {
    keeper.look_at(number);
    --keeper.guards[static_cast<std::size_t>(number)];
  }
  keeper.code.end_call();
  if (what_ == around::set_up) --set_ups_running;
}

// Looking at all would take longer than a small launch. SIGFPE is among the signals of both LLVM and PoCL.
void mend_signals() {
  if (set_ups_running.load(std::memory_order_relaxed) == 0) return;
  signal_keeper& keeper = the_keeper();
  const std::lock_guard lock(keeper.mutex);
  if (action_of(SIGFPE).sa_handler != keeper.programs[SIGFPE].sa_handler) keeper.look_meanwhile();
}

division_guard::division_guard() {
  signal_keeper& keeper = the_keeper();
  const std::lock_guard lock(keeper.mutex);
  keeper.code.begin_call();
  ++keeper.division_guards;
  keeper.look_at(SIGFPE);
}

division_guard::~division_guard() {
  signal_keeper& keeper = the_keeper();
  const std::lock_guard lock(keeper.mutex);
  --keeper.division_guards;
  keeper.look_at(SIGFPE);
  keeper.code.end_call();
}

}  // namespace yoke::devices

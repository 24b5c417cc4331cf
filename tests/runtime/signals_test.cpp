// The program's signal handlers, beside drivers that install their own.

#include <fmt/format.h>

#include <csetjmp>
#include <csignal>
#include <thread>

#include "support/support.hpp"

namespace yoke::testing {
namespace {

/// Each signal's handler and flags, and this thread's alternate stack and mask.
std::vector<std::string> signal_settings() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  sigset_t blocked{};
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::vector<std::string> lines{fmt::format("stack {} {}", stack.ss_sp, stack.ss_size)};
  for (int number = 1; number <= SIGRTMAX; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    lines.push_back(fmt::format("{}: {} {} {}", number, reinterpret_cast<void*>(action.sa_handler),
                                action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK),
                                sigismember(&blocked, number)));
  }
  return lines;
}

thread_local sigjmp_buf after_trap;
std::atomic<int> traps_of_first = 0;
std::atomic<int> traps_of_second = 0;

template <std::atomic<int>* Count>
void count_trap(int /*number*/) {
  ++*Count;
  siglongjmp(after_trap, 1);  // NOLINT(modernize-avoid-setjmp-longjmp): the division cannot go on.
}

/// Only x86 traps by itself.
[[gnu::no_sanitize("undefined")]] void divide_by_zero() {
  if (sigsetjmp(after_trap, 1) != 0) return;  // NOLINT(modernize-avoid-setjmp-longjmp)
#if defined(__x86_64__)
  volatile int number = 12;
  volatile int nothing = 0;
  number = number / nothing;
#else
  std::raise(SIGFPE);
#endif
}

/// On a device, with OpenCL C that divides by zero in every other item. `meanwhile` is called during the launch.
void divide_in_opencl_c(const std::function<void()>& meanwhile = {}) {
  static const opencl_kernel share_out{
      "kernel void share_out(global int* x) { int i = get_global_id(0); x[i] = 60 / x[i]; }", "share_out"};
  std::vector<int> values = tabulate<int>(4096, [](auto k) { return k % 2 * 5; });
  options settings{.devices = "opencl", .schedule = schedule::farm};
  if (meanwhile) settings.progress = [&](std::int64_t, std::int64_t) { meanwhile(); };
  parallel_for(4096, share_out(arg::in_out(values, arg::per_item())).in_groups(8), settings);
  EXPECT_GE(std::ranges::count(values, 12), 2048);
}

TEST(signals, all_handlers_and_the_alternate_stack_are_as_before_a_launch) {
  const scratch_folder cache;
  const std::string grabbing = fmt::format("OPENCL_LAYERS={} YOKE_TEST_COMPILER=grabs_signals YOKE_CACHE_DIR={}",
                                           quoted(YOKE_TEST_LAYER), quoted(cache.path));
  if (!in_new_process("") && !in_new_process(grabbing)) return;
  for (const int number : {SIGSEGV, SIGFPE, SIGRTMIN + 2}) std::signal(number, count_trap<&traps_of_first>);
  std::signal(SIGPIPE, SIG_IGN);
  const std::vector<std::string> before = signal_settings();
  std::vector<int> out(100);
  for (int k = 0; k < 3; ++k) {
    EXPECT_EQ(shares_of(parallel_for(100, [&](auto i) { view{out}[i] = 2; }, {.devices = "opencl:0"})), "opencl:0=100");
    EXPECT_EQ(signal_settings(), before);
  }
  const opencl_kernel ones{"kernel void ones(global int* x) { x[get_global_id(0)] = 1; }", "ones"};
  parallel_for(100, ones(arg::out(out, arg::per_item())), {.devices = "opencl:0"});
  EXPECT_EQ(signal_settings(), before);
}

TEST(signals, the_programs_division_traps_after_drivers_were_loaded_in_the_background) {
  if (!in_new_process("YOKE_BUILD_AFTER=0")) return;
  std::signal(SIGFPE, count_trap<&traps_of_first>);
  std::vector<int> out(100);
  while (reason_for(parallel_for(100, [&](auto i) { view{out}[i] = 2; }), "opencl:0").empty()) nap();
  divide_by_zero();
  EXPECT_EQ(traps_of_first, 1);
}

TEST(signals, opencl_c_may_divide_by_zero_while_the_programs_threads_still_trap) {
  // The basic device runs kernels on the caller's thread, where PoCL 6 itself lets them trap. It names its devices
  // "cpu".
  const auto is_newer_pocl = [] { return discover_platform().devices.back().name.starts_with("cpu-"); };
  if (!in_new_process("POCL_DEVICES=pthread") && (is_newer_pocl() || !in_new_process("POCL_DEVICES=basic"))) return;
  std::signal(SIGFPE, count_trap<&traps_of_first>);
  int divisions = 0;
  divide_in_opencl_c([&] {
    divide_by_zero();
    std::thread(divide_by_zero).join();
    divisions += 2;
  });
  for (int k = 0; k < 3; ++k) divide_in_opencl_c();
  divide_by_zero();
  EXPECT_GT(divisions, 0);
  EXPECT_EQ(traps_of_first, divisions + 1);
}

TEST(signals, without_a_handler_the_programs_division_ends_it_during_such_a_launch_too) {
  // A sanitizer has a handler of its own.
  if (const auto ended =
          rerun_with("ASAN_OPTIONS=\"$ASAN_OPTIONS:handle_sigfpe=0\" TSAN_OPTIONS=handle_sigfpe=0 prlimit --core=0")) {
    EXPECT_EQ(ended->status, 128 + SIGFPE) << ended->output;
    return;
  }
  divide_in_opencl_c(divide_by_zero);
}

TEST(signals, a_handler_that_is_installed_during_such_a_launch_stays_and_the_old_one_can_be_put_back) {
  if (!in_new_process("")) return;
  std::signal(SIGFPE, count_trap<&traps_of_first>);
  const opencl_kernel ones{"kernel void ones(global int* x) { x[get_global_id(0)] = 1; }", "ones"};
  std::vector<int> out(100);
  struct sigaction second{};
  second.sa_handler = count_trap<&traps_of_second>;
  std::optional<struct sigaction> old;
  const auto install = [&](std::int64_t, std::int64_t) {
    if (!old) sigaction(SIGFPE, &second, &old.emplace());
  };
  parallel_for(100, ones(arg::out(out, arg::per_item())).in_groups(1),
               {.devices = "opencl:0", .schedule = schedule::farm, .progress = install});
  divide_in_opencl_c();
  divide_by_zero();
  EXPECT_EQ(traps_of_second, 1);
  sigaction(SIGFPE, &old.value(), nullptr);
  divide_by_zero();
  EXPECT_EQ(traps_of_first, 1);
}

}  // namespace
}  // namespace yoke::testing

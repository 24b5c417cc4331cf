// A child that has called exec always signals its parent, and any wait() there may take it. So the program is the child
// of a go-between, which shares this process's memory as after vfork, never calls exec, and was made with no signal.

#include "child_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <system_error>

#include "clock.hpp"

namespace yoke::support {

/// glibc's clone, by the name that sanitizers do not intercept. They would take it for a fork.
int plain_clone(int (*run)(void*), void* stack, int flags, void* argument, ...) asm("__clone");

namespace {

std::vector<char*> null_ended(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t k = 0; k < texts.size(); ++k) pointers[k] = texts[k].data();
  return pointers;
}

/// Linux has a call for this since 5.9, and glibc a function since 2.34.
void close_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  rlimit most{};
  getrlimit(RLIMIT_NOFILE, &most);
  for (auto each = static_cast<rlim_t>(first); each < most.rlim_cur; ++each) syscall(SYS_close, each);
}

class spawning {
 public:
  spawning(std::vector<std::string>& arguments, std::vector<std::string>& variables)
      : arguments_(null_ended(arguments)), variables_(null_ended(variables)) {
    if (pipe2(pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw std::system_error(errno, std::generic_category());
    posix_spawn_file_actions_init(&files_);
    for (int standard = 0; standard < answer_descriptor; ++standard)
      posix_spawn_file_actions_addopen(&files_, standard, "/dev/null", O_RDWR, 0);
    // In a group of its own, it is spared a Ctrl-C that the user's program handles.
    const sigset_t none{};
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  }
  ~spawning() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&files_);
    for (const int end : pipe_) close(end);
  }
  spawning(const spawning&) = delete;
  spawning& operator=(const spawning&) = delete;

  /// Returns the signal that ended the program. It suspends the thread and blocks its signals, so give it one.
  int run() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    alignas(16) std::array<std::byte, std::size_t{64} << 10> stack;
    const pid_t between = plain_clone(go_between, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, this);
    int status = 0;
    if (between < 0 || waitpid(between, &status, __WALL) < 0) error_ = errno;
    if (error_ != 0) throw std::system_error(error_, std::generic_category(), arguments_[0]);
    return WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }

  void kill_program() const {
    if (const pid_t running = program_; running > 0) kill(running, SIGKILL);
  }

  [[nodiscard]] std::string read_answer() const {
    std::string answer;
    std::array<char, 4096> part{};
    for (ssize_t count = 0; (count = read(pipe_[0], part.data(), part.size())) > 0;)
      answer.append(part.data(), static_cast<std::size_t>(count));
    return answer;
  }

 private:
  static int go_between(void* argument) {
    spawning& self = *static_cast<spawning*>(argument);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // If the user's program ignores SIGCHLD, no child's end could be asked for. Sanitizers would take sigaction() for a
    // change of that program's own.
    const std::array<std::uint64_t, 4> by_default{};
    syscall(SYS_rt_sigaction, SIGCHLD, by_default.data(), nullptr, sizeof(std::uint64_t));
    // The go-between's descriptors are copies, of which sanitizers must not hear either.
    syscall(SYS_dup3, self.pipe_[1], answer_descriptor, 0);
    syscall(SYS_fcntl, answer_descriptor, F_SETFD, 0);
    close_from(answer_descriptor + 1);
    pid_t started = 0;
    self.error_ = posix_spawn(&started, self.arguments_[0], &self.files_, &self.attributes_, self.arguments_.data(),
                              self.variables_.data());
    if (self.error_ != 0) return 0;
    self.program_ = started;
    // Its copies would keep open what the user's program closes meanwhile.
    close_from(0);
    // The program is not reaped before its id is forgotten, so that kill_program() cannot hit another.
    siginfo_t end{};
    waitid(P_PID, static_cast<id_t>(started), &end, WEXITED | WNOWAIT);
    self.program_ = 0;
    waitid(P_PID, static_cast<id_t>(started), &end, WEXITED);
    return end.si_code == CLD_EXITED ? 0 : end.si_status;
  }

  std::vector<char*> arguments_;
  std::vector<char*> variables_;
  std::array<int, 2> pipe_{};
  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
  std::atomic<pid_t> program_ = 0;
  int error_ = 0;
};

}  // namespace

child_outcome run_child(std::vector<std::string> arguments, std::vector<std::string> variables,
                        function_ref<bool(double)> is_overdue) {
  spawning child(arguments, variables);
  const clock::time_point began = clock::now();
  std::future<int> ending = std::async(std::launch::async, [&] { return child.run(); });
  while (ending.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) {
    if (is_overdue(seconds_between(began, clock::now()))) child.kill_program();
  }
  const int by_signal = ending.get();
  return {child.read_answer(), by_signal};
}

}  // namespace yoke::support

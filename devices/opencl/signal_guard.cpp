#include "opencl/signal_guard.hpp"

#include <array>
#include <csignal>
#include <mutex>

namespace yoke::devices {
namespace {

// SIGFPE stays the driver's: PoCL needs it for kernels that divide by zero, though none of Yoke's does.
constexpr std::array guarded{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};

std::mutex mutex;
unsigned guards = 0;
std::array<struct sigaction, guarded.size()> saved;

}  // namespace

signal_guard::signal_guard() {
  const std::lock_guard lock(mutex);
  if (guards++ != 0) return;
  for (std::size_t k = 0; k < guarded.size(); ++k) sigaction(guarded[k], nullptr, &saved[k]);
}

signal_guard::~signal_guard() {
  const std::lock_guard lock(mutex);
  if (--guards != 0) return;
  for (std::size_t k = 0; k < guarded.size(); ++k) sigaction(guarded[k], &saved[k], nullptr);
}

}  // namespace yoke::devices

#include "accelerator/signal_guard.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <string>

namespace yoke::devices {
namespace {

// SIGFPE stays the driver's: PoCL needs it for kernels that divide by zero, though none of Yoke's does.
constexpr std::array guarded{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};

std::mutex mutex;
unsigned guards = 0;
std::array<struct sigaction, guarded.size()> saved;

/// What was loaded before any driver, except LLVM, which a driver may share with Yoke.
const std::set<std::string>& programs_own_files() {
  static const auto* const files = [] {
    auto* found = new std::set<std::string>;
    const auto add = [](dl_phdr_info* file, std::size_t /*size*/, void* into) {
      if (std::string_view(file->dlpi_name).find("libLLVM") == std::string_view::npos)
        static_cast<std::set<std::string>*>(into)->insert(file->dlpi_name);
      return 0;
    };
    dl_iterate_phdr(add, found);
    return found;
  }();
  return *files;
}

/// The program may set a handler of its own while a driver compiles in the background.
bool is_a_drivers(const struct sigaction& action) {
  Dl_info ignored{};
  link_map* file = nullptr;
  return dladdr1(reinterpret_cast<void*>(action.sa_handler), &ignored, reinterpret_cast<void**>(&file),
                 RTLD_DL_LINKMAP) != 0 &&
         !programs_own_files().contains(file->l_name);
}

}  // namespace

signal_guard::signal_guard() {
  const std::lock_guard lock(mutex);
  if (guards++ != 0) return;
  programs_own_files();
  for (std::size_t k = 0; k < guarded.size(); ++k) sigaction(guarded[k], nullptr, &saved[k]);
}

signal_guard::~signal_guard() {
  const std::lock_guard lock(mutex);
  if (--guards != 0) return;
  for (std::size_t k = 0; k < guarded.size(); ++k) {
    struct sigaction now{};
    sigaction(guarded[k], nullptr, &now);
    if (now.sa_handler != saved[k].sa_handler && is_a_drivers(now)) sigaction(guarded[k], &saved[k], nullptr);
  }
}

}  // namespace yoke::devices

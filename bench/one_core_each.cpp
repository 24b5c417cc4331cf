#include "one_core_each.hpp"

#include <sched.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <vector>

namespace bench {
namespace {

void pin(pid_t thread, std::size_t core) {
  static const std::vector<std::size_t> allowed = [] {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    std::vector<std::size_t> cpus;
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
    }
    return cpus;
  }();
  if (allowed.size() < 2) throw std::runtime_error("This benchmark needs two cores.");
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(allowed[core], &mask);
  sched_setaffinity(thread, sizeof mask, &mask);
}

}  // namespace

void use_one_thread_each() {
  for (const char* name : {"YOKE_HOST_THREADS", "POCL_MAX_PTHREAD_COUNT", "CL_CONFIG_CPU_TBB_NUM_WORKERS"})
    setenv(name, "1", 1);
}

void pin_apart() {
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
    pin(std::stoi(thread.path().filename()), 1);
  pin(0, 0);
}

void pin_to_core(unsigned core) { pin(0, core); }

int guarded(int (*run)(int, char**), int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}

}  // namespace bench

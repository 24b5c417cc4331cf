// yoke-probe, which Yoke runs to try a driver: see accelerator/probe_process.hpp. It is told which library to load, so
// that it runs the very code of the process that asks.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  constexpr int words = 5;
  if (argc != words) {
    std::fputs("Yoke runs this program itself. `yoke devices` shows what it finds.\n", stderr);
    return 2;
  }
  void* const library = dlopen(argv[1], RTLD_NOW);
  void* const answer = library == nullptr ? nullptr : dlsym(library, "yoke_answer_probe");
  if (answer == nullptr) return 1;
  reinterpret_cast<void (*)(int, char**)>(answer)(argc - 2, argv + 2);
  // What a driver does at exit is no part of the answer.
  _exit(0);
}

#include "command/progress_line.hpp"

#include <unistd.h>

#include <cstdio>

namespace command {

progress_line::progress_line(std::string activity)
    : activity_(std::move(activity)), is_terminal_(isatty(STDERR_FILENO) != 0) {}

progress_line::~progress_line() {
  if (is_shown_ && is_terminal_) std::fputs("\r\033[K", stderr);
}

void progress_line::operator()(double done) {
  const clock::time_point now = clock::now();
  if (now < due_) return;
  due_ = now + std::chrono::milliseconds(is_terminal_ ? 200 : 10'000);
  is_shown_ = true;
  std::fprintf(stderr, is_terminal_ ? "\r%s: %.0f%% after %.0f s\033[K" : "%s: %.0f%% after %.0f s\n",
               activity_.c_str(), 100 * done, std::chrono::duration<double>(now - began_).count());
}

}  // namespace command

#pragma once

#include <chrono>
#include <string>

namespace command {

/// Shows on standard error how far a long run is: in place on a terminal, and otherwise as a line now and then. A run
/// of under two seconds shows nothing.
class progress_line {
 public:
  explicit progress_line(std::string activity);
  ~progress_line();
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;

  /// From 0 to 1.
  void operator()(double done);

 private:
  using clock = std::chrono::steady_clock;

  std::string activity_;
  bool is_terminal_;
  clock::time_point began_ = clock::now();
  clock::time_point due_ = began_ + std::chrono::seconds(2);
  bool is_shown_ = false;
};

}  // namespace command

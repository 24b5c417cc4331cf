#pragma once

// Each of the host's threads accumulates into a copy of its own, where that is cheaper than atomic instructions.

#include <memory>
#include <vector>

#include "device.hpp"

namespace yoke::devices {

struct accumulator {
  std::size_t array;
  ir::op effect;
};

std::vector<accumulator> accumulators_of(const ir::function& kernel);

/// The copies of one chunk.
class thread_copies {
 public:
  thread_copies(std::span<const accumulator> accumulators, const ir::bindings& bound);
  ~thread_copies();
  thread_copies(const thread_copies&) = delete;
  thread_copies& operator=(const thread_copies&) = delete;

  /// The launch's bindings, with the calling thread's copies in place of the accumulators.
  ir::bindings of_this_thread();
  /// Once no thread uses them any more.
  void merge();

 private:
  struct by_thread;

  std::span<const accumulator> accumulators_;
  ir::bindings bound_;
  std::unique_ptr<by_thread> copies_;
};

/// Chooses for each chunk between code with atomic instructions and code that works on copies.
std::unique_ptr<executable> with_copies_where_they_pay(const ir::function& kernel, std::unique_ptr<executable> atomic,
                                                       std::unique_ptr<executable> copying);

}  // namespace yoke::devices

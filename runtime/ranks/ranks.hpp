#pragma once

// What the rest of the runtime calls, so that launches are shared between processes once those have joined.

#include "data/buffer_state.hpp"
#include "programs/kernel_state.hpp"

namespace yoke::runtime::ranks {

/// What a thread's launches do.
enum class role : std::uint8_t {
  alone,     ///< They concern this process only.
  shared,    ///< Every rank makes the same ones, and runs a part of each.
  repeated,  ///< Every rank has the same ones to run in full, though perhaps in other steps.
};

/// Only the thread that joined is ever not `alone`.
role thread_role();

/// Gives the thread another role for a while, unless it is alone.
class scoped_role {
 public:
  explicit scoped_role(role wanted);
  ~scoped_role();
  scoped_role(const scoped_role&) = delete;
  scoped_role& operator=(const scoped_role&) = delete;

 private:
  role before_;
};

/// Runs a bound launch as the thread's role demands.
void dispatch(kernel_state& code, launch& call);
/// For a launch with no code to divide: all ranks check that it is the same one, and each calls `run` by itself.
void run_on_each(launch& call, const std::function<void()>& run);

/// In a handler: the other ranks get the exception too, from whatever they do next, unless they have it already.
void pass_on_failure();

/// Calls `work`, and passes on its failure.
template <class Work>
auto telling_others(const Work& work) {
  try {
    return work();
  } catch (...) {
    pass_on_failure();
    throw;
  }
}

/// Before the host reads or writes a buffer's bytes.
void before_access(buffer_state& buffer, ir::interval part, bool reads, bool writes, detail::site where);

}  // namespace yoke::runtime::ranks

#pragma once

#include <CL/opencl.hpp>
#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "device.hpp"

namespace yoke::devices {

/// "clCreateBuffer failed with OpenCL error -61".
std::string explain(const cl::Error& failure);

/// Watches commands, in up to three stages of which each waits for the one before. It sleeps where clFinish and
/// clWaitForEvents may spin, as NVIDIA's do. Everything here throws cl::Error, also for a command that failed.
class completion {
 public:
  /// Where the next command should put its event.
  cl::Event* next() { return &events_.emplace_back(); }
  /// Ends a stage whose commands are all in `queue`, and sends them off.
  void close_stage(const cl::CommandQueue& queue);
  /// As wait lists: every command so far, and the latest if there is any.
  [[nodiscard]] const std::vector<cl::Event>& all() const { return events_; }
  [[nodiscard]] std::vector<cl::Event> latest() const;

  bool ready();
  void wait(clock::time_point expected = {});
  /// Waits inside the driver, which may put the thread to work. Failures show in ready() and wait().
  void join() const;
  /// When each stage was seen to end, once all have. One with no commands ends with the one before, or at `began`.
  [[nodiscard]] std::array<clock::time_point, 3> stage_ends(clock::time_point began) const;

 private:
  /// Shared with the driver's callbacks, which may come after this object is gone.
  struct stamps {
    std::mutex mutex;
    std::condition_variable changed;
    std::array<std::optional<clock::time_point>, 3> of_stage{};
    std::optional<std::size_t> awaited;
  };

  std::vector<cl::Event> events_;
  std::vector<std::size_t> stage_sizes_;  ///< How many events there were at the end of each stage.
  std::size_t last_stage_ = 0;            ///< That has commands.
  std::size_t complete_ = 0;
  std::shared_ptr<stamps> stamps_ = std::make_shared<stamps>();
};

}  // namespace yoke::devices

#include "opencl/completion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace yoke::devices {

std::string explain(const cl::Error& failure) {
  const cl_int code = failure.err();
  const bool memory =
      code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
  return fmt::format("{} failed with OpenCL error {}{}", failure.what(), code,
                     memory ? " (out of memory or resources)" : "");
}

void completion::close_stage(const cl::CommandQueue& queue) {
  const std::size_t before = stage_sizes_.empty() ? 0 : stage_sizes_.back();
  stage_sizes_.push_back(events_.size());
  if (events_.size() == before) return;
  last_stage_ = stage_sizes_.size() - 1;
  queue.flush();

  using note = std::pair<std::shared_ptr<stamps>, std::size_t>;
  const auto stamp = [](cl_event /*command*/, cl_int /*status*/, void* data) {
    const std::unique_ptr<note> own(static_cast<note*>(data));
    auto& [shared, stage] = *own;
    std::unique_lock lock(shared->mutex);
    if (!shared->of_stage[stage]) shared->of_stage[stage] = clock::now();
    const bool wakes = shared->awaited == stage;
    lock.unlock();
    if (wakes) shared->changed.notify_one();
  };
  auto data = std::make_unique<note>(stamps_, last_stage_);
  events_.back().setCallback(CL_COMPLETE, stamp, data.get());
  static_cast<void>(data.release());  // NOLINT(bugprone-unused-return-value): the callback owns it now.
}

std::vector<cl::Event> completion::latest() const {
  return events_.empty() ? std::vector<cl::Event>() : std::vector{events_.back()};
}

bool completion::ready() {
  for (; complete_ < events_.size(); ++complete_) {
    const cl_int status = events_[complete_].getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
    if (status < 0) throw cl::Error(status, "a command on the device");
    if (status != CL_COMPLETE) break;
  }
  const std::lock_guard lock(stamps_->mutex);
  for (std::size_t stage = 0; stage < stage_sizes_.size() && stage_sizes_[stage] <= complete_; ++stage) {
    if (!stamps_->of_stage[stage]) stamps_->of_stage[stage] = clock::now();
  }
  return complete_ == events_.size();
}

// Some drivers call back late, and some never for a command that failed, so the sleep ends now and then for a look.
void completion::wait(clock::time_point expected) {
  using namespace std::chrono_literals;
  const clock::time_point began = clock::now();
  for (bool called_back = false; !ready();) {
    std::unique_lock lock(stamps_->mutex);
    if (!called_back && stamps_->of_stage[last_stage_]) {
      called_back = true;
      continue;
    }
    stamps_->awaited = last_stage_;
    const clock::time_point now = clock::now();
    const auto nap = std::clamp<clock::duration>(std::max((now - began) / 2, expected - now), 200us, 20ms);
    stamps_->changed.wait_for(lock, nap);
  }
}

void completion::join() const {
  for (const cl::Event& command : events_) clWaitForEvents(1, &command());
}

std::array<clock::time_point, 3> completion::stage_ends(clock::time_point began) const {
  const std::lock_guard lock(stamps_->mutex);
  std::array<clock::time_point, 3> ends{};
  std::size_t events = 0;
  for (std::size_t stage = 0; stage < ends.size(); ++stage) {
    if (stage < stage_sizes_.size() && std::exchange(events, stage_sizes_[stage]) < stage_sizes_[stage])
      began = std::max(began, *stamps_->of_stage[stage]);
    ends[stage] = began;
  }
  return ends;
}

}  // namespace yoke::devices

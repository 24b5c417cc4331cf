#pragma once

#include "device.hpp"

namespace yoke::devices {

/// Code for the host, whose chunks have ended by the time that they have been started.
class host_executable : public executable {
 public:
  std::unique_ptr<running_chunk> start(const chunk& work) final {
    const clock::time_point began = clock::now();
    run(work);
    return std::make_unique<ended_chunk>(began);
  }

 private:
  class ended_chunk final : public running_chunk {
   public:
    explicit ended_chunk(clock::time_point began) : began_(began) {}

    bool ready() override { return true; }
    chunk_record finish(clock::time_point /*expected*/) override { return {0, 0, began_, began_, ended_, ended_}; }
    aftermath abandon() override { return {.ran = true}; }

   private:
    clock::time_point began_;
    clock::time_point ended_ = clock::now();
  };
};

}  // namespace yoke::devices

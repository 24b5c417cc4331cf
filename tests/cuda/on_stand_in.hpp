#pragma once

#include "stand_in/stand_in.hpp"
#include "support/support.hpp"

namespace yoke::testing {

using stand_in::control;

/// As in_new_process, with the stand-in for NVIDIA's driver and those settings of it.
inline bool on_stand_in(const std::string& settings = "", const std::string& prefix = "") {
  return in_new_process("-u CUDA_VISIBLE_DEVICES LD_LIBRARY_PATH=" + quoted(YOKE_STAND_IN_FOLDER) +
                        "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\" STAND_IN_CUDA='" + settings + "' " + prefix);
}

inline const options on_card{.devices = "cuda:0"};

inline report increment(buffer<int>& values, const options& settings = on_card) {
  return parallel_for(values.size(), [&](auto i) { values[i] += 1; }, settings);
}

/// What a program's own CUDA code does: it holds the card's primary context, and has it current.
class programs_context {
 public:
  explicit programs_context(int device = 0) : device_(device) {
    stand_in::cuInit(0);
    stand_in::cuDevicePrimaryCtxRetain(&context_, device);
    stand_in::cuCtxPushCurrent_v2(context_);
  }
  ~programs_context() {
    stand_in::cuCtxPopCurrent_v2(&context_);
    stand_in::cuDevicePrimaryCtxRelease_v2(device_);
  }
  programs_context(const programs_context&) = delete;
  programs_context& operator=(const programs_context&) = delete;

 private:
  int device_;
  CUctx_st* context_ = nullptr;
};

}  // namespace yoke::testing

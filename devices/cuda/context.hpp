#pragma once

#include "cuda/library.hpp"

namespace yoke::devices::cuda {

/// What discovery found out of a card.
struct card {
  int device = 0;
  device_info info;
  std::size_t longest_pitch = 0;
  bool is_exclusive = false;  ///< Only one process at a time may have a context.
};

/// A hold on the card's primary context, which the program's own CUDA code uses too. So Yoke never resets it, and sets
/// none of its flags.
class primary_context {
 public:
  /// Throws driver_error.
  explicit primary_context(card target);
  ~primary_context();
  primary_context(const primary_context&) = delete;
  primary_context& operator=(const primary_context&) = delete;

  [[nodiscard]] CUctx_st* get() const { return context_; }

  const card of;

 private:
  CUctx_st* context_ = nullptr;
};

/// Makes a context the thread's current one while it lives, and then gives the thread back the one that it had.
class in_context {
 public:
  explicit in_context(CUctx_st* context) : entered_(api.cuCtxPushCurrent.unchecked(context)) {}
  ~in_context() {
    CUctx_st* left = nullptr;
    if (entered_ == status::success) api.cuCtxPopCurrent.unchecked(&left);
  }
  in_context(const in_context&) = delete;
  in_context& operator=(const in_context&) = delete;

  /// Before a call that takes the current context for its own. Throws driver_error.
  void require() const {
    if (entered_ != status::success) throw error_of(entered_, api.cuCtxPushCurrent.name);
  }

 private:
  status entered_;
};

/// Releases one of a context's objects with the function that `Release` names.
template <auto Release>
struct releaser {
  CUctx_st* context = nullptr;

  void operator()(auto* object) const {
    const in_context entered(context);
    (api.*Release).unchecked(object);
  }
};

using owned_stream = std::unique_ptr<CUstream_st, releaser<&functions::cuStreamDestroy>>;
using owned_event = std::unique_ptr<CUevent_st, releaser<&functions::cuEventDestroy>>;
using owned_module = std::unique_ptr<CUmod_st, releaser<&functions::cuModuleUnload>>;

/// What a block's handle points to.
struct device_memory_range {
  CUctx_st* context;
  device_address first = 0;
};

inline const device_memory_range& range_of(const block& memory) {
  return *static_cast<const device_memory_range*>(memory.memory.get());
}

}  // namespace yoke::devices::cuda

#include "cuda/context.hpp"

namespace yoke::devices::cuda {

primary_context::primary_context(card target) : of(std::move(target)) {
  const status result = api.cuDevicePrimaryCtxRetain.unchecked(&context_, of.device);
  const auto refusal = [](const std::string& reason) { return driver_error(reason, driver_error::cause::unavailable); };
  if (result == status::out_of_memory)
    throw refusal("other programs have filled its memory, and left none for a context");
  if (of.is_exclusive && (result == status::device_unavailable || result == status::invalid_device))
    throw refusal("it is in exclusive mode, and another process is using it");
  if (result != status::success) throw refusal(error_of(result, api.cuDevicePrimaryCtxRetain.name).what());
}

primary_context::~primary_context() { api.cuDevicePrimaryCtxRelease.unchecked(of.device); }

}  // namespace yoke::devices::cuda

#include "cuda/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "environment.hpp"

namespace yoke::devices::cuda {
namespace {

/// Returns the first symbol that is missing, or null.
const char* find_functions(void* library) {
  const char* missing = nullptr;
  const auto find = [&]<class Signature>(driver_function<Signature>& function, const char* symbol) {
    function.unchecked = reinterpret_cast<Signature*>(dlsym(library, symbol));
    if (function.unchecked == nullptr && missing == nullptr) missing = symbol;
  };
#define YOKE_FIND(name, version, parameters) find(api.name, #name #version);
  YOKE_CUDA_FUNCTIONS(YOKE_FIND)
#undef YOKE_FIND
  return missing;
}

}  // namespace

constinit functions api;

driver_error error_of(status result, const char* call) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  api.cuGetErrorName.unchecked(result, &name);
  api.cuGetErrorString.unchecked(result, &meaning);
  const std::string what = name != nullptr && meaning != nullptr
                               ? fmt::format("{} ({})", name, meaning)
                               : fmt::format("CUDA error {}", static_cast<int>(result));
  return driver_error(fmt::format("{} failed with {}", call, what), result == status::out_of_memory
                                                                        ? driver_error::cause::out_of_memory
                                                                        : driver_error::cause::other);
}

std::string spell_version(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

// The library is never unloaded, since it starts threads.
load_result load_library() {
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return {.why_not = fmt::format("NVIDIA's driver is not installed ({})", dlerror())};
  const char* const missing = find_functions(library);
  int version = 0;
  if (api.cuDriverGetVersion.unchecked != nullptr && api.cuDriverGetVersion.unchecked(&version) == status::stub_library)
    return {.why_not = "libcuda.so.1 is the CUDA toolkit's stub, and not NVIDIA's driver"};
  if (version < oldest_driver) {
    return {version,
            fmt::format("NVIDIA's driver is for CUDA {}, and Yoke needs {}: install driver 470 or later",
                        spell_version(version), spell_version(oldest_driver)),
            true};
  }
  if (missing != nullptr) return {version, fmt::format("NVIDIA's driver has no function {}", missing), true};

  const status started = api.cuInit.unchecked(0);
  if (started == status::success) return {version};
  if (started != status::no_device)
    return {version, fmt::format("NVIDIA's driver does not start: {}", error_of(started, "cuInit").what()), true};
  const std::string_view visible = support::variable("CUDA_VISIBLE_DEVICES");
  if (visible.empty()) return {version, "NVIDIA's driver finds no card, or CUDA_VISIBLE_DEVICES hides them all"};
  return {version, fmt::format("NVIDIA's driver finds no card with CUDA_VISIBLE_DEVICES={}", visible)};
}

}  // namespace yoke::devices::cuda

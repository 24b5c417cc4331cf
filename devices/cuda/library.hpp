#pragma once

// NVIDIA's driver, loaded while the program runs.

#include <string>

#include "accelerator/driver.hpp"
#include "cuda/api.hpp"

namespace yoke::devices::cuda {

/// "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
driver_error error_of(status result, const char* call);

template <class Signature>
struct driver_function {
  const char* name;
  Signature* unchecked = nullptr;

  /// Throws driver_error.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    if (const status result = unchecked(arguments...); result != status::success) throw error_of(result, name);
  }
};

struct functions {
#define YOKE_DECLARE(name, version, parameters) driver_function<status parameters> name{#name};
  YOKE_CUDA_FUNCTIONS(YOKE_DECLARE)
#undef YOKE_DECLARE
};

/// They may be called once load_library has succeeded.
extern constinit functions api;

struct load_result {
  int version = 0;        ///< Such as 12040 for CUDA 12.4.
  std::string why_not{};  ///< Empty if the driver is ready.
  bool is_fault = false;  ///< The machine seems meant to offer CUDA.
};

/// Call it once.
load_result load_library();

/// "12.4".
std::string spell_version(int version);

}  // namespace yoke::devices::cuda

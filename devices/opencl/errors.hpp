#pragma once

#include "accelerator/driver.hpp"
#include "opencl/bindings.hpp"

namespace yoke::devices::opencl {

/// "clCreateBuffer failed with OpenCL error -61".
driver_error error_of(cl_int status, std::string_view what);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw error_of(status, call);
}

/// Calls `work`, which may use OpenCL's C++ bindings, and turns their errors into driver_errors.
template <class Work>
auto translating_errors(const Work& work) {
  try {
    return work();
  } catch (const cl::BuildError& failure) {
    // Some versions of the bindings put an empty entry first.
    const cl::BuildLogType logs = failure.getBuildLog();
    throw driver_error(error_of(failure.err(), failure.what()).what() +
                       (logs.empty() ? "" : ":\n" + logs.back().second));
  } catch (const cl::Error& failure) {
    throw error_of(failure.err(), failure.what());
  }
}

}  // namespace yoke::devices::opencl

#include "opencl/platforms.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "environment.hpp"
#include "opencl/errors.hpp"

namespace yoke::devices::opencl {
namespace {

/// Asks the library as the loader would (cl_khr_icd). The loader's functions then work on its objects, since each
/// object carries its driver's table of functions.
std::vector<cl_platform_id> platforms_in(const char* library_name) {
  void* library = dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  void* finder = library == nullptr ? nullptr : dlsym(library, "clGetExtensionFunctionAddress");
  void* lister =
      finder == nullptr ? nullptr : reinterpret_cast<void* (*)(const char*)>(finder)("clIcdGetPlatformIDsKHR");
  const auto list = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(lister);
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> found(count);
  if (list(count, found.data(), nullptr) != CL_SUCCESS) found.clear();
  return found;
}

}  // namespace

bool is_nvidias(const cl::Platform& driver) {
  std::string vendor;
  try {
    vendor = driver.getInfo<CL_PLATFORM_VENDOR>();
  } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): an unknown driver gets the cautious treatment.
  }
  return vendor.starts_with("NVIDIA");
}

std::vector<cl::Platform> load_platforms(std::vector<std::string>& notes) {
  std::vector<cl::Platform> drivers;
  try {
    cl::Platform::get(&drivers);
  } catch (const cl::Error& failure) {
    if (failure.err() != CL_PLATFORM_NOT_FOUND_KHR) notes.emplace_back(error_of(failure.err(), failure.what()).what());
  }
  // With that variable the user has chosen the drivers.
  if (*support::variable("OCL_ICD_VENDORS") == '\0' && std::ranges::none_of(drivers, is_nvidias)) {
    for (cl_platform_id unlisted : platforms_in("libnvidia-opencl.so.1")) {
      if (std::ranges::none_of(drivers, [&](const cl::Platform& known) { return known() == unlisted; }))
        drivers.emplace_back(unlisted);
    }
  }
  if (drivers.empty()) notes.emplace_back("no OpenCL platform is installed");
  return drivers;
}

}  // namespace yoke::devices::opencl

#include "opencl/platforms.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

#include "environment.hpp"
#include "opencl/errors.hpp"
#include "process_hooks.hpp"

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

/// Whether a driver is in the process. The loader has the function that marks one too.
bool has_loaded_driver() {
  std::vector<std::string> files;
  const auto list = [](dl_phdr_info* file, std::size_t /*size*/, void* into) {
    static_cast<std::vector<std::string>*>(into)->emplace_back(file->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(list, &files);
  return std::ranges::any_of(files, [](const std::string& name) {
    const handle file(dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD), [](void* own) { dlclose(own); });
    void* const marker = file ? dlsym(file.get(), "clGetExtensionFunctionAddress") : nullptr;
    Dl_info home{};
    return dladdr(marker, &home) != 0 && std::string_view(home.dli_fname).find("libOpenCL.") == std::string_view::npos;
  });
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
  // The program may have used OpenCL by itself, and the driver's threads would be missing.
  if (support::process_is_forked() && has_loaded_driver()) {
    notes.emplace_back("this process was forked from one that had loaded an OpenCL driver");
    return {};
  }
  cl::vector<cl::Platform> drivers;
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

// The layer's entry points, and the calls that it only counts and refuses.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <tuple>
#include <utility>

#include "layer/driver.hpp"

namespace yoke::testing {
namespace {

struct name_list {
  std::mutex mutex;
  std::set<const char*> names;
};

name_list& seen() {
  static auto* const only = new name_list;
  return *only;
}

/// Oclgrind keeps an object for each thread, and damages the heap in a call that comes after that is destroyed.
void require_thread_locals(const char* call) {
  constinit thread_local bool are_gone = false;
  thread_local const struct witness {
    ~witness() { are_gone = true; }
  } own;
  if (!are_gone) return;
  std::fprintf(stderr, "%s is called on a thread whose thread-local objects are destroyed.\n", call);
  std::abort();
}

template <auto Entry>
struct refusable;

template <class Result, class... Arguments, Result (*cl_icd_dispatch::*Entry)(Arguments...)>
struct refusable<Entry> {
  static inline const char* name = nullptr;
  static inline Result (*next)(Arguments...) = nullptr;

  static Result call(Arguments... arguments) {
    if (!strikes(name)) return next(arguments...);
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* status = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...))) *status = CL_OUT_OF_RESOURCES;
      return nullptr;
    } else {
      // Even a device that has died has stopped by the time that it says so.
      if (name == std::string_view("clFinish")) next(arguments...);
      return CL_OUT_OF_RESOURCES;
    }
  }

  static void hook(cl_icd_dispatch& table, const char* called) {
    name = called;
    next = std::exchange(table.*Entry, call);
  }
};

void hook_refusals(cl_icd_dispatch& table) {
#define REFUSABLE(entry) refusable<&cl_icd_dispatch::entry>::hook(table, #entry)
  REFUSABLE(clBuildProgram);
  REFUSABLE(clCreateBuffer);
  REFUSABLE(clCreateCommandQueue);
  REFUSABLE(clCreateContext);
  REFUSABLE(clCreateKernel);
  REFUSABLE(clCreateProgramWithBinary);
  REFUSABLE(clCreateProgramWithSource);
  REFUSABLE(clEnqueueMapBuffer);
  REFUSABLE(clFinish);
  REFUSABLE(clFlush);
  REFUSABLE(clGetDeviceIDs);
  REFUSABLE(clGetDeviceInfo);
  REFUSABLE(clGetEventInfo);
  REFUSABLE(clGetEventProfilingInfo);
  REFUSABLE(clGetKernelWorkGroupInfo);
  REFUSABLE(clGetPlatformIDs);
  REFUSABLE(clGetPlatformInfo);
  REFUSABLE(clGetProgramBuildInfo);
  REFUSABLE(clGetProgramInfo);
  REFUSABLE(clReleaseEvent);
  REFUSABLE(clReleaseMemObject);
  REFUSABLE(clRetainEvent);
  REFUSABLE(clRetainMemObject);
  REFUSABLE(clSetEventCallback);
  REFUSABLE(clSetKernelArg);
  REFUSABLE(clWaitForEvents);
#undef REFUSABLE
}

}  // namespace

layer_controls& layer() {
  static layer_controls controls;
  return controls;
}

cl_icd_dispatch& driver() {
  static cl_icd_dispatch table;
  return table;
}

std::set<std::string> calls_seen() {
  const std::lock_guard lock(seen().mutex);
  return {seen().names.begin(), seen().names.end()};
}

bool strikes(const char* name) {
  require_thread_locals(name);
  {
    const std::lock_guard lock(seen().mutex);
    seen().names.insert(name);
  }
  layer_controls& controls = layer();
  if (controls.kind == fault::death && controls.struck != nullptr) return true;
  if (controls.kind == fault::late && !std::string_view(name).starts_with("clEnqueue")) return false;
  if (const char* only = controls.counted; only != nullptr && std::strcmp(only, name) != 0) return false;
  if (++controls.calls != controls.failing_call) return false;
  controls.struck = name;
  return true;
}

}  // namespace yoke::testing

// NOLINTBEGIN(readability-identifier-naming): the loader looks for these names.
cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value != nullptr && param_value_size < sizeof version))
    return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace yoke::testing;
  static cl_icd_dispatch table;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof table / sizeof(void*));
  std::memcpy(&driver(), target_dispatch, *num_entries_ret * sizeof(void*));
  table = driver();
  hook_commands(table);
  hook_compiler(table);
  hook_memory(table);
  hook_queries(table);
  hook_refusals(table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)

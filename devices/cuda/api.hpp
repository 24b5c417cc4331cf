#pragma once

// The part of CUDA's driver API that Yoke uses, so that building it needs no toolkit. A test compares every name, type
// and number here with cuda.h.

#include <array>
#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the driver's own names.
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct CUmod_st;
struct CUfunc_st;
struct CUlinkState_st;
struct CUgraph_st;
struct CUgraphNode_st;
struct CUgraphExec_st;
// NOLINTEND(readability-identifier-naming)

namespace yoke::devices::cuda {

using device_address = unsigned long long;

// NOLINTBEGIN(performance-enum-size): each is passed as an int.
enum class status {
  success = 0,
  out_of_memory = 2,
  stub_library = 34,
  device_unavailable = 46,
  no_device = 100,
  invalid_device = 101,
  not_ready = 600,
  peer_access_already_enabled = 704,
};

enum class attribute {
  most_threads_in_block = 1,
  most_threads_in_x = 2,
  most_threads_in_y = 3,
  most_threads_in_z = 4,
  longest_pitch = 11,
  clock_khz = 13,
  multiprocessors = 16,
  compute_mode = 20,
  pci_bus = 33,
  pci_device = 34,
  l2_bytes = 38,
  resident_threads = 39,
  pci_domain = 50,
  capability_major = 75,
  capability_minor = 76,
  most_shared_bytes = 97,
};

enum class compute_mode { shared = 0, prohibited = 2, exclusive = 3 };
enum class function_attribute { most_threads = 0, local_bytes = 3, most_dynamic_shared_bytes = 8 };
enum class pointer_attribute {
  context = 1,
  memory_type = 2,
  is_managed = 8,
  device = 9,
  range_start = 11,
  range_size = 12
};
enum class memory_type { unknown = 0, host = 1, device = 2 };
enum class build_option { error_log = 5, error_log_bytes = 6 };
enum class link_input { ptx = 1 };
// NOLINTEND(performance-enum-size)

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;

/// One side of a copy of rows and planes.
struct copy_side {
  std::size_t x = 0, y = 0, z = 0, level = 0;
  memory_type type{};
  const void* host = nullptr;
  device_address device = 0;
  void* array = nullptr;
  void* reserved = nullptr;
  std::size_t pitch = 0;
  std::size_t rows_in_plane = 0;
};

struct box_copy {
  copy_side from, to;
  std::size_t run, rows, planes;
};

/// A launch as a graph's node has it, in the first version.
struct launch_call {
  CUfunc_st* function;
  std::array<unsigned, 3> blocks, threads;
  unsigned shared_bytes;
  void** parameters;
  void** extra;
};

using uuid = std::array<std::uint8_t, 16>;

/// Calls X(name, version, parameters) for each function. The symbol is the name followed by the version.
#define YOKE_CUDA_FUNCTIONS(X)                                                                                        \
  X(cuDriverGetVersion, , (int*))                                                                                     \
  X(cuInit, , (unsigned))                                                                                             \
  X(cuGetErrorName, , (status, const char**))                                                                         \
  X(cuGetErrorString, , (status, const char**))                                                                       \
  X(cuDeviceGetCount, , (int*))                                                                                       \
  X(cuDeviceGet, , (int*, int))                                                                                       \
  X(cuDeviceGetName, , (char*, int, int))                                                                             \
  X(cuDeviceGetUuid, _v2, (uuid*, int))                                                                               \
  X(cuDeviceTotalMem, _v2, (std::size_t*, int))                                                                       \
  X(cuDeviceGetAttribute, , (int*, attribute, int))                                                                   \
  X(cuDeviceCanAccessPeer, , (int*, int, int))                                                                        \
  X(cuDevicePrimaryCtxRetain, , (CUctx_st**, int))                                                                    \
  X(cuDevicePrimaryCtxRelease, _v2, (int))                                                                            \
  X(cuCtxPushCurrent, _v2, (CUctx_st*))                                                                               \
  X(cuCtxPopCurrent, _v2, (CUctx_st**))                                                                               \
  X(cuCtxSynchronize, , ())                                                                                           \
  X(cuCtxEnablePeerAccess, , (CUctx_st*, unsigned))                                                                   \
  X(cuMemAlloc, _v2, (device_address*, std::size_t))                                                                  \
  X(cuMemFree, _v2, (device_address))                                                                                 \
  X(cuMemHostAlloc, , (void**, std::size_t, unsigned))                                                                \
  X(cuMemFreeHost, , (void*))                                                                                         \
  X(cuPointerGetAttributes, , (unsigned, pointer_attribute*, void**, device_address))                                 \
  X(cuMemcpyHtoDAsync, _v2, (device_address, const void*, std::size_t, CUstream_st*))                                 \
  X(cuMemcpyDtoHAsync, _v2, (void*, device_address, std::size_t, CUstream_st*))                                       \
  X(cuMemcpyDtoDAsync, _v2, (device_address, device_address, std::size_t, CUstream_st*))                              \
  X(cuMemcpy3DAsync, _v2, (const box_copy*, CUstream_st*))                                                            \
  X(cuMemcpyPeerAsync, , (device_address, CUctx_st*, device_address, CUctx_st*, std::size_t, CUstream_st*))           \
  X(cuStreamCreate, , (CUstream_st**, unsigned))                                                                      \
  X(cuStreamDestroy, _v2, (CUstream_st*))                                                                             \
  X(cuStreamSynchronize, , (CUstream_st*))                                                                            \
  X(cuStreamWaitEvent, , (CUstream_st*, CUevent_st*, unsigned))                                                       \
  X(cuEventCreate, , (CUevent_st**, unsigned))                                                                        \
  X(cuEventDestroy, _v2, (CUevent_st*))                                                                               \
  X(cuEventRecord, , (CUevent_st*, CUstream_st*))                                                                     \
  X(cuEventQuery, , (CUevent_st*))                                                                                    \
  X(cuEventSynchronize, , (CUevent_st*))                                                                              \
  X(cuEventElapsedTime, , (float*, CUevent_st*, CUevent_st*))                                                         \
  X(cuLinkCreate, _v2, (unsigned, build_option*, void**, CUlinkState_st**))                                           \
  X(cuLinkAddData, _v2,                                                                                               \
    (CUlinkState_st*, link_input, void*, std::size_t, const char*, unsigned, build_option*, void**))                  \
  X(cuLinkComplete, , (CUlinkState_st*, void**, std::size_t*))                                                        \
  X(cuLinkDestroy, , (CUlinkState_st*))                                                                               \
  X(cuModuleLoadDataEx, , (CUmod_st**, const void*, unsigned, build_option*, void**))                                 \
  X(cuModuleUnload, , (CUmod_st*))                                                                                    \
  X(cuModuleGetFunction, , (CUfunc_st**, CUmod_st*, const char*))                                                     \
  X(cuModuleGetGlobal, _v2, (device_address*, std::size_t*, CUmod_st*, const char*))                                  \
  X(cuFuncGetAttribute, , (int*, function_attribute, CUfunc_st*))                                                     \
  X(cuFuncSetAttribute, , (CUfunc_st*, function_attribute, int))                                                      \
  X(cuGraphCreate, , (CUgraph_st**, unsigned))                                                                        \
  X(cuGraphDestroy, , (CUgraph_st*))                                                                                  \
  X(cuGraphAddKernelNode, , (CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, std::size_t, const launch_call*)) \
  X(cuGraphInstantiateWithFlags, , (CUgraphExec_st**, CUgraph_st*, unsigned long long))                               \
  X(cuGraphExecDestroy, , (CUgraphExec_st*))                                                                          \
  X(cuGraphExecKernelNodeSetParams, , (CUgraphExec_st*, CUgraphNode_st*, const launch_call*))                         \
  X(cuGraphLaunch, , (CUgraphExec_st*, CUstream_st*))                                                                 \
  X(cuLaunchKernel, ,                                                                                                 \
    (CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream_st*, void**, void**))

/// CUDA 11.4, which is driver 470, is the first that has them all.
inline constexpr int oldest_driver = 11'040;

}  // namespace yoke::devices::cuda

yoke_layer(yoke_devices
  cache.cpp
  exactness.cpp
  host/accumulators.cpp
  host/cpu_quota.cpp
  host/host_device.cpp
  host/loaded_code.cpp
  host/simd_executable.cpp
  host/threads.cpp
  host/topology.cpp
  opencl/completion.cpp
  opencl/connection.cpp
  opencl/device_memory.cpp
  opencl/discovery.cpp
  opencl/foreign_launcher.cpp
  opencl/foreign_signature.cpp
  opencl/foreign_source.cpp
  opencl/kernel_launcher.cpp
  opencl/mirror.cpp
  opencl/opencl_device.cpp
  opencl/opencl_executable.cpp
  opencl/signal_guard.cpp
  opencl/staging.cpp
)
target_link_libraries(yoke_devices
  PUBLIC yoke_kernels
  PRIVATE yoke_llvm TBB::tbb PkgConfig::hwloc PkgConfig::opencl)

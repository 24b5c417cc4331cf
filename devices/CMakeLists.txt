yoke_layer(yoke_devices
  disk_cache.cpp
  exactness.cpp
  exit_watch.cpp
  host/cpu_quota.cpp
  host/host_device.cpp
  host/loaded_code.cpp
  host/threads.cpp
  host/topology.cpp
  opencl/discovery.cpp
  opencl/mirror.cpp
  opencl/opencl_device.cpp
  opencl/signal_guard.cpp
)
target_link_libraries(yoke_devices
  PUBLIC yoke_kernels
  PRIVATE yoke_llvm TBB::tbb PkgConfig::hwloc PkgConfig::opencl PkgConfig::xxhash)

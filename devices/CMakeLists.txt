yoke_layer(yoke_devices
  accelerator/accelerator.cpp
  accelerator/accelerator_code.cpp
  accelerator/chunk_plan.cpp
  accelerator/chunk_run.cpp
  accelerator/chunk_transfers.cpp
  accelerator/connection.cpp
  accelerator/copier.cpp
  accelerator/device_memory.cpp
  accelerator/driver_code.cpp
  accelerator/driver_set_up.cpp
  accelerator/exactness.cpp
  accelerator/grouping_chooser.cpp
  accelerator/groupings.cpp
  accelerator/host_copies.cpp
  accelerator/integer_probe.cpp
  accelerator/launch_shapes.cpp
  accelerator/link_probe.cpp
  accelerator/probe.cpp
  accelerator/probe_process.cpp
  accelerator/signal_guard.cpp
  accelerator/staging.cpp
  accelerator/waiting.cpp
  cache.cpp
  cuda/commands.cpp
  cuda/context.cpp
  cuda/cuda_driver.cpp
  cuda/cuda_module.cpp
  cuda/discovery.cpp
  cuda/graphs.cpp
  cuda/library.cpp
  host/accumulators.cpp
  host/cpu_quota.cpp
  host/host_device.cpp
  host/loaded_code.cpp
  host/simd_code.cpp
  host/simd_executable.cpp
  host/threads.cpp
  host/topology.cpp
  host/version_chooser.cpp
  host/versions.cpp
  opencl/discovery.cpp
  opencl/foreign_module.cpp
  opencl/foreign_signature.cpp
  opencl/foreign_source.cpp
  opencl/foreign_types.cpp
  opencl/opencl_driver.cpp
  opencl/platforms.cpp
  opencl/programs.cpp
  opencl/traced_module.cpp
  registry.cpp
  tuner.cpp
)
target_link_libraries(yoke_devices
  PUBLIC yoke_kernels
  PRIVATE yoke_llvm TBB::tbb PkgConfig::hwloc PkgConfig::opencl)

# The library looks for it in its own folder.
add_executable(yoke_probe probe_main.cpp)
set_target_properties(yoke_probe PROPERTIES OUTPUT_NAME yoke-probe RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:yoke>/yoke)

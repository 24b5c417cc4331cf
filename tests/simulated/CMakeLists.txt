add_library(yoke_simulated_gpu STATIC command_queue.cpp simulated_driver.cpp simulated_gpu.cpp simulated_kernel.cpp
  virtual_clock.cpp)
target_include_directories(yoke_simulated_gpu PUBLIC .. ../../support ../../kernels ../../devices)
target_link_libraries(yoke_simulated_gpu PUBLIC yoke_whole fmt::fmt PRIVATE PkgConfig::xxhash)

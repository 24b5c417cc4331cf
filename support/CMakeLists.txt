yoke_layer(yoke_support
  build_id.cpp
  child_process.cpp
  disk_cache.cpp
  environment.cpp
  fork_gate.cpp
  helper_threads.cpp
  process_hooks.cpp
  room.cpp
)
set_property(SOURCE build_id.cpp PROPERTY COMPILE_DEFINITIONS YOKE_VERSION="${PROJECT_VERSION}")
target_link_libraries(yoke_support PUBLIC PkgConfig::xxhash)
# See fork_gate.cpp.
target_link_options(yoke_support INTERFACE LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)

yoke_layer(yoke_support
  build_id.cpp
  disk_cache.cpp
  environment.cpp
  helper_threads.cpp
  process_hooks.cpp
)
set_property(SOURCE build_id.cpp PROPERTY COMPILE_DEFINITIONS YOKE_VERSION="${PROJECT_VERSION}")
target_link_libraries(yoke_support PUBLIC PkgConfig::xxhash)

yoke_layer(yoke_runtime
  algorithms/copy_if.cpp
  algorithms/host_sort.cpp
  algorithms/item_function.cpp
  algorithms/reduce.cpp
  algorithms/scan.cpp
  algorithms/smallest.cpp
  algorithms/sort.cpp
  algorithms/steps.cpp
  data/launch_buffers.cpp
  data/placer.cpp
  data/registry.cpp
  data/residence.cpp
  data/storage.cpp
  data/survey.cpp
  dispatch.cpp
  foreign_launch.cpp
  helpers.cpp
  launch.cpp
  launch_state.cpp
  launching.cpp
  machine.cpp
  observe/profile.cpp
  observe/report.cpp
  observe/timeline.cpp
  program.cpp
  settings.cpp
  settle.cpp
  sharing/board.cpp
  sharing/enlist.cpp
  sharing/fitness.cpp
  sharing/host_run.cpp
  sharing/learning.cpp
  sharing/readiness.cpp
  sharing/round.cpp
  sharing/share_out.cpp
  tasks.cpp
  variant.cpp
)
target_link_libraries(yoke_runtime PUBLIC yoke_kernels yoke_devices yoke_scheduler PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)

add_library(yoke SHARED)
add_library(yoke::yoke ALIAS yoke)
target_link_libraries(yoke PRIVATE yoke_runtime yoke_scheduler yoke_devices yoke_kernels)
target_compile_features(yoke PUBLIC cxx_std_20)
foreach(layer kernels devices runtime)
  target_include_directories(yoke INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
endforeach()
set_target_properties(yoke PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(yoke PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)

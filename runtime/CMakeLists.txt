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
  data/buffer_state.cpp
  data/storage.cpp
  data/survey.cpp
  dispatch.cpp
  foreign_launch.cpp
  launch.cpp
  launch_state.cpp
  launching.cpp
  machine.cpp
  observe/profile.cpp
  observe/report.cpp
  observe/timeline.cpp
  program.cpp
  ranks/access.cpp
  ranks/communicator.cpp
  ranks/division.cpp
  ranks/holdings.cpp
  ranks/membership.cpp
  ranks/merging.cpp
  ranks/shared_launch.cpp
  settings.cpp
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

function(yoke_shared_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE yoke_runtime yoke_scheduler yoke_devices yoke_kernels yoke_support)
  target_compile_features(${name} PUBLIC cxx_std_20)
  foreach(layer kernels devices runtime)
    target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
  endforeach()
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)
endfunction()

yoke_shared_library(yoke)
add_library(yoke::yoke ALIAS yoke)
yoke_public_library(yoke ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The same with every symbol, for tests of the layers' insides.
yoke_shared_library(yoke_whole EXCLUDE_FROM_ALL)

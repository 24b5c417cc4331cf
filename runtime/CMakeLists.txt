yoke_layer(yoke_runtime
  buffer.cpp
  dispatch.cpp
  launch.cpp
  machine.cpp
  plan.cpp
  program.cpp
  report.cpp
  settings.cpp
  variant.cpp
)
target_link_libraries(yoke_runtime PUBLIC yoke_kernels yoke_devices yoke_scheduler PRIVATE TBB::tbb PkgConfig::xxhash)

add_library(yoke SHARED)
add_library(yoke::yoke ALIAS yoke)
target_link_libraries(yoke PRIVATE yoke_runtime yoke_scheduler yoke_devices yoke_kernels)
target_compile_features(yoke PUBLIC cxx_std_20)
foreach(layer kernels devices runtime)
  target_include_directories(yoke INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
endforeach()
set_target_properties(yoke PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(yoke PRIVATE LINKER:-Bsymbolic-functions)

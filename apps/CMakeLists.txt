# Applications see only the public API.
find_package(CLI11 REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

add_library(yoke_nearest STATIC nearest/idx.cpp nearest/nearest.cpp nearest/plain_loop.cpp)
target_include_directories(yoke_nearest PUBLIC .)
target_link_libraries(yoke_nearest PUBLIC yoke::yoke PRIVATE fmt::fmt TBB::tbb ZLIB::ZLIB)

add_library(yoke_suite STATIC suite/chart.cpp suite/harness.cpp suite/kernels.cpp suite/problems.cpp suite/race.cpp
  suite/results.cpp)
target_include_directories(yoke_suite PUBLIC .)
target_link_libraries(yoke_suite PUBLIC yoke::yoke PRIVATE fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml)

add_executable(yoke_command command/bench.cpp command/cache.cpp command/demo.cpp command/devices.cpp command/main.cpp)
target_link_libraries(yoke_command PRIVATE yoke_nearest yoke_suite CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(yoke_command PRIVATE YOKE_VERSION="${PROJECT_VERSION}")
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(yoke_command PROPERTIES OUTPUT_NAME yoke INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS yoke_command)

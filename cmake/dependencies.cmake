# What the library needs. scripts/packages.txt lists the Debian packages.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_package(TBB REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
# By pkg-config, because CMake's own search prefers a CUDA toolkit's loader and its older headers.
pkg_check_modules(opencl REQUIRED IMPORTED_TARGET OpenCL)
set_property(TARGET PkgConfig::opencl APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
  CL_HPP_TARGET_OPENCL_VERSION=120 CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_ENABLE_EXCEPTIONS)

add_library(yoke_llvm INTERFACE)
target_include_directories(yoke_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(yoke_llvm INTERFACE LLVM)

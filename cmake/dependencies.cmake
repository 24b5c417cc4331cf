# What the library needs. scripts/packages.txt lists the Debian packages, and scripts/conda-packages.txt conda-forge's.

# LLVM's own version check takes no range. Of several that Debian or Ubuntu has installed, 19 is preferred.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19 /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-18)
if(LLVM_VERSION_MAJOR LESS 18 OR LLVM_VERSION_MAJOR GREATER 22)
  set(found "${LLVM_PACKAGE_VERSION} in ${LLVM_DIR}")
  unset(LLVM_DIR CACHE)
  message(FATAL_ERROR "Yoke needs LLVM 18 to 22, and found ${found}. Install one of those, or name its folder with "
                      "-DLLVM_DIR=PREFIX/lib/cmake/llvm.")
endif()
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

# Before glibc 2.34, these are libraries of their own.
string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -pthread -l${CMAKE_DL_LIBS}")

# A shared LLVM lends some of its symbols to an OpenCL driver that is built on another version, which may crash it. So
# LLVM is linked in and hidden, but for Debian's 19, which is tested with Debian's drivers.
set(hides_llvm OFF)
if(TARGET LLVMOrcJIT AND NOT LLVM_INSTALL_PREFIX STREQUAL /usr/lib/llvm-19)
  set(hides_llvm ON)
endif()
option(YOKE_STATIC_LLVM "Link LLVM into the library" ${hides_llvm})

add_library(yoke_llvm INTERFACE)
target_include_directories(yoke_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
# Older versions include <ciso646>, at which a new libstdc++ has a #warning.
target_compile_options(yoke_llvm INTERFACE -Wno-cpp)
if(YOKE_STATIC_LLVM)
  llvm_map_components_to_libnames(llvm_parts OrcJIT Passes ${LLVM_NATIVE_ARCH}CodeGen NVPTXCodeGen)
  target_link_libraries(yoke_llvm INTERFACE ${llvm_parts})
  target_link_options(yoke_llvm INTERFACE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
else()
  target_link_libraries(yoke_llvm INTERFACE LLVM)
endif()

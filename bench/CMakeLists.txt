find_package(benchmark REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)

add_executable(one_kernel one_kernel.cpp)
target_link_libraries(one_kernel PRIVATE yoke::yoke)

add_executable(yoke_bench main.cpp overheads.cpp suite.cpp with_opencl.cpp with_yoke.cpp)
target_link_libraries(yoke_bench PRIVATE yoke_suite benchmark::benchmark fmt::fmt TBB::tbb PkgConfig::opencl)
add_dependencies(yoke_bench one_kernel)
set(includes "-I'$<JOIN:$<TARGET_PROPERTY:yoke,INTERFACE_INCLUDE_DIRECTORIES>,' -I'>'")
target_compile_definitions(yoke_bench PRIVATE
  SUITE_CL="${CMAKE_CURRENT_SOURCE_DIR}/suite.cl"
  RUN_ONE_KERNEL="'$<TARGET_FILE:one_kernel>'"
  "COMPILE_ONE_KERNEL=\"'${CMAKE_CXX_COMPILER}' -std=c++20 -O2 ${includes} -c '${CMAKE_CURRENT_SOURCE_DIR}/one_kernel.cpp' -o /dev/null\"")

add_library(one_core_each STATIC one_core_each.cpp)
target_link_libraries(one_core_each PUBLIC yoke_suite CLI11::CLI11 fmt::fmt)

add_executable(pair_bench pairs.cpp)
target_link_libraries(pair_bench PRIVATE one_core_each)

add_executable(auto_bench automatic.cpp)
target_link_libraries(auto_bench PRIVATE one_core_each yoke_test_layer)

add_executable(device_launch_bench device_launch.cpp)
target_link_libraries(device_launch_bench PRIVATE one_core_each PkgConfig::opencl)

add_executable(whole_program_bench whole_program.cpp)
target_link_libraries(whole_program_bench PRIVATE one_core_each yoke_test_layer)

add_executable(simulated_bench simulated.cpp)
target_link_libraries(simulated_bench PRIVATE yoke_simulated_gpu CLI11::CLI11)

add_executable(ptx_bench ptx.cpp)
target_include_directories(ptx_bench PRIVATE ../support ../kernels)
target_link_libraries(ptx_bench PRIVATE yoke_whole fmt::fmt)

add_executable(long_kernels_bench long_kernels.cpp)
target_include_directories(long_kernels_bench PRIVATE ../support ../kernels)
target_link_libraries(long_kernels_bench PRIVATE yoke_whole fmt::fmt)

add_library(with_simulated_gpu OBJECT with_simulated_gpu.cpp)
target_link_libraries(with_simulated_gpu PUBLIC yoke_simulated_gpu)
set(YOKE_SIMULATED_PROGRAM "" CACHE FILEPATH "A program of one file, to build as simulated_program with a simulated GPU")
if(YOKE_SIMULATED_PROGRAM)
  add_executable(simulated_program ${YOKE_SIMULATED_PROGRAM})
  target_link_libraries(simulated_program PRIVATE with_simulated_gpu)
  target_compile_options(simulated_program PRIVATE -w)
endif()

add_executable(host_algorithms_bench algorithms_on_host.cpp)
target_link_libraries(host_algorithms_bench PRIVATE one_core_each TBB::tbb)
target_compile_options(host_algorithms_bench PRIVATE -O3 -march=native)

add_executable(reductions_bench reductions.cpp)
target_link_libraries(reductions_bench PRIVATE one_core_each)

add_executable(programs_bench programs/fluid.cpp programs/gradients.cpp programs/light_paths.cpp programs/main.cpp
  programs/molecules.cpp programs/search.cpp programs/shortest_paths.cpp)
target_include_directories(programs_bench PRIVATE .)
target_link_libraries(programs_bench PRIVATE one_core_each TBB::tbb)
target_compile_options(programs_bench PRIVATE -O3 -march=native -fopenmp-simd -fno-math-errno -fno-trapping-math
  -ffp-contract=fast)

add_executable(teams_bench teams.cpp)
target_link_libraries(teams_bench PRIVATE one_core_each TBB::tbb)
target_compile_options(teams_bench PRIVATE -O3 -march=native -ffp-contract=off)

add_executable(sweep_bench sweep.cpp sweep_cases.cpp)
target_link_libraries(sweep_bench PRIVATE one_core_each TBB::tbb)
# The formulas convert as freely as a user's do.
target_compile_options(sweep_bench PRIVATE -O3 -march=native -ffp-contract=off -fno-math-errno -Wno-conversion)

add_executable(tiles_bench tiles.cpp)
target_link_libraries(tiles_bench PRIVATE one_core_each)

add_executable(guards_bench guards.cpp)
target_link_libraries(guards_bench PRIVATE one_core_each)

foreach(application knn mlp find calc)
  add_library(${application}_calls MODULE ${application}_calls.cpp)
  target_link_libraries(${application}_calls PRIVATE yoke_${application})
endforeach()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(mining_bench mining.cpp)
  target_link_libraries(mining_bench PRIVATE one_core_each yoke_mine scalar_miner avx2_miner TBB::tbb)
  foreach(name scalar_miner avx2_miner)
    add_library(${name} OBJECT mining_peer.cpp)
    target_compile_definitions(${name} PRIVATE CONTENDER=${name})
    target_link_libraries(${name} PRIVATE yoke_mine TBB::tbb)
  endforeach()
  target_compile_options(scalar_miner PRIVATE -O3 -march=native -fno-tree-vectorize)
  target_compile_options(avx2_miner PRIVATE -O3 -mavx2 -mtune=native -DEIGHT_LANES)
endif()

add_executable(many_ranks_bench many_ranks.cpp)
target_link_libraries(many_ranks_bench PRIVATE one_core_each)

if(TARGET yoke_mpi)
  add_executable(ranks_bench ranks.cpp)
  target_link_libraries(ranks_bench PRIVATE one_core_each yoke::mpi)
  target_compile_options(ranks_bench PRIVATE -O3 -march=native -ffp-contract=off)
endif()

find_package(Boost CONFIG QUIET)
if(Boost_FOUND)
  add_executable(opencl_algorithms_bench algorithms_on_opencl.cpp)
  target_link_libraries(opencl_algorithms_bench PRIVATE one_core_each Boost::headers PkgConfig::opencl)
  # Its work is on the device.
  target_compile_options(opencl_algorithms_bench PRIVATE -O1)
endif()

pkg_check_modules(starpu IMPORTED_TARGET starpu-1.3)
if(starpu_FOUND)
  add_executable(starpu_bench versus_starpu.cpp)
  target_link_libraries(starpu_bench PRIVATE one_core_each PkgConfig::starpu PkgConfig::opencl)
  target_compile_definitions(starpu_bench PRIVATE SUITE_CL="${CMAKE_CURRENT_SOURCE_DIR}/suite.cl")
endif()

# A peer's source is built once for each set of flags. -ffast-math stays out of the link, where it would change the
# floating-point mode of the whole process.
function(add_peer name source)
  add_library(${name} OBJECT ${source})
  target_compile_definitions(${name} PRIVATE CONTENDER=${name})
  target_compile_options(${name} PRIVATE -O3 -march=native ${ARGN})
  target_link_libraries(${name} PRIVATE yoke_suite TBB::tbb)
  target_link_libraries(yoke_bench PRIVATE ${name})
endfunction()

add_peer(with_tbb with_tbb.cpp)
add_peer(with_tbb_fast_math with_tbb.cpp -ffast-math)

find_program(YOKE_ISPC ispc DOC "The ISPC compiler, for the benchmark's optional peer")
if(YOKE_ISPC)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512bw\"); }" has_avx512)
  if(has_avx512)
    set(narrow avx512skx-i32x16)
    set(wide avx512skx-i16x32)
    # ISPC 1.17 exports one of its helpers from every object for that target.
    target_link_options(yoke_bench PRIVATE LINKER:--allow-multiple-definition)
  else()
    set(narrow avx2-i32x8)
    set(wide avx2-i32x16)
  endif()
  set(fused "")
  set(unfused --opt=disable-fma)
  foreach(width narrow wide)
    foreach(arithmetic fused unfused)
      set(name with_ispc_${width}_${arithmetic})
      add_custom_command(OUTPUT ${name}.o DEPENDS suite.ispc
        COMMAND ${YOKE_ISPC} -O3 --pic --wno-perf --target=${${width}} ${${arithmetic}} -DCONTENDER=${name}
                ${CMAKE_CURRENT_SOURCE_DIR}/suite.ispc -o ${name}.o)
      target_sources(yoke_bench PRIVATE ${name}.o)
      add_peer(${name} with_ispc.cpp)
    endforeach()
  endforeach()
  target_compile_definitions(yoke_bench PRIVATE HAVE_ISPC)

  add_custom_command(OUTPUT chains.o DEPENDS chains.ispc
    COMMAND ${YOKE_ISPC} -O3 --pic --wno-perf --target=${narrow} ${unfused} ${CMAKE_CURRENT_SOURCE_DIR}/chains.ispc -o chains.o)
  add_executable(batches_bench batches.cpp chains.o)
else()
  # Not linked, but still checked by the compiler and clang-tidy.
  add_library(with_ispc_unused OBJECT with_ispc.cpp)
  target_compile_definitions(with_ispc_unused PRIVATE CONTENDER=with_ispc_wide_fused)
  target_link_libraries(with_ispc_unused PRIVATE yoke_suite TBB::tbb)
  add_library(batches_bench OBJECT batches.cpp)
endif()
target_link_libraries(batches_bench PRIVATE one_core_each TBB::tbb)

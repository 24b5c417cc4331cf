# Also builds on its own, against an installed Yoke or one that it fetches:
#   cmake -S examples -B out -DCMAKE_PREFIX_PATH=PREFIX
#   cmake -S examples -B out -DYOKE_GIT_URL=URL -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.25)
project(yoke_examples LANGUAGES CXX)

if(YOKE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(yoke GIT_REPOSITORY ${YOKE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(yoke)
elseif(PROJECT_IS_TOP_LEVEL)
  find_package(yoke REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

foreach(example breadth_first dice heat mandelbrot path_tracer plate tiled_product)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE yoke::yoke)
endforeach()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cublas)
  add_executable(with_cublas with_cublas.cpp)
  target_link_libraries(with_cublas PRIVATE yoke::yoke CUDA::cublas CUDA::cudart)
endif()

if(TARGET yoke::mpi)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE yoke::mpi)
endif()

# Also builds on its own, against an installed Yoke: cmake -S examples -B out -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(yoke_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(yoke REQUIRED)
endif()

foreach(example dice heat mandelbrot)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE yoke::yoke)
endforeach()

find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# Tests may include any layer's own headers.
add_library(yoke_test_support STATIC support/support.cpp)
target_include_directories(yoke_test_support PUBLIC . ../kernels ../devices ../scheduler ../runtime)
target_link_libraries(yoke_test_support PUBLIC yoke::yoke GTest::gmock fmt::fmt)
target_compile_definitions(yoke_test_support PRIVATE YOKE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
# Plain C++ is the reference for kernels' results, so it must not fuse. Optimising tests further only slows the build.
target_compile_options(yoke_test_support PUBLIC -ffp-contract=off -O1)

function(yoke_test folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_executable(${folder}_tests ${ARGN})
  target_link_libraries(${folder}_tests PRIVATE yoke_test_support)
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${folder}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

yoke_test(fuzz random_expressions.cpp random_kernels_test.cpp random_statements.cpp run_directly.cpp trace_kernel.cpp)
yoke_test(kernels control_test.cpp errors_test.cpp interpreter_test.cpp maths_test.cpp memory_test.cpp values_test.cpp)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(kernels_tests PRIVATE PkgConfig::mpfr)

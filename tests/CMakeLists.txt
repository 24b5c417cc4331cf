find_package(GTest REQUIRED CONFIG)
find_package(pugixml REQUIRED CONFIG)
include(GoogleTest)

# Tests may include any layer's own headers. Those that call what is in them link yoke_whole.
add_library(yoke_test_support STATIC support/support.cpp)
target_include_directories(yoke_test_support PUBLIC . ../support ../kernels ../devices ../scheduler ../runtime)
target_link_libraries(yoke_test_support PUBLIC GTest::gmock fmt::fmt)
target_include_directories(yoke_test_support PUBLIC $<TARGET_PROPERTY:yoke,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(yoke_test_support PRIVATE YOKE_TEST_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
# The OpenCL loader of a conda environment reads that environment's list of drivers.
string(REGEX REPLACE "^/usr$" "" loader_root "${opencl_PREFIX}")
target_compile_definitions(yoke_test_support PRIVATE YOKE_TEST_VENDORS="${loader_root}/etc/OpenCL/vendors")
# Plain C++ is the reference for kernels' results, so it must not fuse. Optimising tests further only slows the build.
target_compile_options(yoke_test_support PUBLIC -ffp-contract=off $<$<CONFIG:Release>:-O1>)

function(yoke_test folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_executable(${folder}_tests ${ARGN})
  set(library yoke::yoke)
  if(folder MATCHES "^(accelerator|batch|cuda|data|devices|fuzz|kernels|scheduler)$")
    set(library yoke_whole)
  endif()
  target_link_libraries(${folder}_tests PRIVATE yoke_test_support ${library})
  set_target_properties(${folder}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${folder}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST TEST_LIST discovered
    PROPERTIES TIMEOUT 600 LABELS ${folder})
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/support/order.cmake)
endfunction()

yoke_test(fuzz flawed_kernels_test.cpp random_expressions.cpp random_folds_test.cpp random_kernels_test.cpp
  random_statements.cpp random_stencils_test.cpp random_structs_test.cpp random_teams_test.cpp
  random_tiles_test.cpp random_versions_test.cpp run_directly.cpp trace_kernel.cpp)
add_test(NAME oclgrind.tiles_have_no_race_and_stay_in_their_buffers
  COMMAND oclgrind --check-api --data-races $<TARGET_FILE:fuzz_tests> --gtest_filter=random_tiles.*)
set_tests_properties(oclgrind.tiles_have_no_race_and_stay_in_their_buffers PROPERTIES
  FAIL_REGULAR_EXPRESSION "Invalid|data race|divergence|naligned")
yoke_test(kernels atomics_test.cpp control_test.cpp counted_loops_test.cpp debugging_test.cpp errors_test.cpp
  guards_test.cpp host_passes_test.cpp host_versions_test.cpp interpreter_test.cpp maths_test.cpp matrices_test.cpp
  memory_test.cpp number_types_test.cpp operands_test.cpp plain_code_test.cpp races_test.cpp random_test.cpp
  structs_test.cpp teams_test.cpp tiles_test.cpp values_test.cpp)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(kernels_tests PRIVATE PkgConfig::mpfr)
add_test(NAME oclgrind.generated_code_has_no_race_and_stays_in_its_buffers
  COMMAND oclgrind --check-api --data-races $<TARGET_FILE:kernels_tests>
          --gtest_filter=*/control.*/opencl:*/memory.*/opencl:*/shapes.*/opencl:*/atomics.*/opencl:*/guards.*/opencl:*/teamwork.*/opencl-*other_teams_are_changing*)

yoke_test(algorithms compound_folds_test.cpp operators_test.cpp reduce_test.cpp scan_test.cpp sort_test.cpp)
# Oclgrind's device counts as a GPU, so it gets the code that works in local memory.
add_test(NAME oclgrind.algorithms_have_no_race_and_stay_in_their_buffers
  COMMAND oclgrind --check-api --data-races $<TARGET_FILE:algorithms_tests>
          --gtest_filter=*/scans.*/opencl:*/sorts.*/opencl)
find_program(oclgrind oclgrind HINTS ${opencl_PREFIX}/bin NO_DEFAULT_PATH NO_CACHE)
if(NOT oclgrind)
  get_directory_property(under_oclgrind TESTS)
  list(FILTER under_oclgrind INCLUDE REGEX "^oclgrind")
  set_tests_properties(${under_oclgrind} PROPERTIES DISABLED ON)
endif()

yoke_test(scheduler policy_test.cpp programs_test.cpp rank_split_test.cpp scheduler_test.cpp simulation_test.cpp
  simulator.cpp)
yoke_test(devices disk_cache_test.cpp drivers_test.cpp environment_test.cpp host_test.cpp probe_test.cpp
  tuner_test.cpp)
yoke_test(data async_test.cpp buffers_test.cpp copy_test.cpp interval_set_test.cpp lifetimes_test.cpp
  stencils_test.cpp)
yoke_test(accelerator contract_test.cpp groupings_test.cpp lean_launch_test.cpp planning_test.cpp programs_test.cpp
  setbacks_test.cpp staging_test.cpp)
target_link_libraries(accelerator_tests PRIVATE yoke_simulated_gpu nlohmann_json::nlohmann_json)
yoke_test(batch fusion_test.cpp order_test.cpp random_batches_test.cpp sequences_test.cpp)
target_link_libraries(batch_tests PRIVATE yoke_simulated_gpu)
yoke_test(recovery faults_test.cpp opencl_habits_test.cpp streaming_test.cpp)
target_link_libraries(recovery_tests PRIVATE yoke_test_layer)

yoke_test(runtime automatic_test.cpp declared_parts_test.cpp fork_test.cpp launches_test.cpp observe_test.cpp
  opencl_kernel_test.cpp process_test.cpp ranges_test.cpp settings_test.cpp sharing_test.cpp signals_test.cpp)
# These do not link the layer, so that Yoke takes its code for a driver's.
foreach(suite devices_tests runtime_tests)
  add_dependencies(${suite} yoke_test_layer)
  target_compile_definitions(${suite} PRIVATE YOKE_TEST_LAYER="$<TARGET_FILE:yoke_test_layer>")
endforeach()
target_link_libraries(runtime_tests PRIVATE nlohmann_json::nlohmann_json)
add_executable(fast_math_program runtime/fast_math_program.cpp)
target_link_libraries(fast_math_program PRIVATE yoke::yoke -ffast-math)
target_compile_options(fast_math_program PRIVATE -ffast-math)
set_target_properties(fast_math_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(runtime_tests fast_math_program)
target_compile_definitions(runtime_tests PRIVATE FAST_MATH_PROGRAM="$<TARGET_FILE:fast_math_program>")

yoke_test(apps command_test.cpp nearest_test.cpp suite_test.cpp)
target_link_libraries(apps_tests PRIVATE yoke_nearest yoke_suite nlohmann_json::nlohmann_json pugixml::pugixml)
add_dependencies(apps_tests yoke_command)
target_compile_definitions(apps_tests PRIVATE YOKE_COMMAND="$<TARGET_FILE:yoke_command>")

yoke_test(tabular arff_test.cpp dataset_test.cpp files_test.cpp sheet_test.cpp values_test.cpp words_test.cpp)
target_link_libraries(tabular_tests PRIVATE yoke_tabular)

yoke_test(knn command_test.cpp neighbours_test.cpp reference_test.cpp search_test.cpp ties_test.cpp)
target_compile_definitions(knn_tests PRIVATE REFERENCE_DATA="${PROJECT_SOURCE_DIR}/../shared/data/knn")
yoke_test(mlp command_test.cpp learning_test.cpp model_file_test.cpp)
yoke_test(find command_test.cpp icons_test.cpp images_test.cpp search_test.cpp)
pkg_check_modules(encoders REQUIRED IMPORTED_TARGET libpng libturbojpeg zlib)
target_link_libraries(find_tests PRIVATE yoke_files PkgConfig::encoders)
yoke_test(mine hashing_test.cpp miner_test.cpp overlaps_test.cpp plots_test.cpp pool.cpp)
# The server hashes each nonce that it is sent, and must answer before the miner gives up, under a sanitizer too.
target_compile_options(mine_tests PRIVATE -O1)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)
# Debian's is a library. Elsewhere it is a header alone.
pkg_check_modules(httplib IMPORTED_TARGET cpp-httplib)
target_link_libraries(mine_tests PRIVATE yoke_files PkgConfig::openssl $<TARGET_NAME_IF_EXISTS:PkgConfig::httplib>)
target_compile_definitions(mine_tests PRIVATE CPPHTTPLIB_OPENSSL_SUPPORT=1)
target_compile_definitions(mine_tests PRIVATE REFERENCE_DATA="${PROJECT_SOURCE_DIR}/../shared/data/mining")
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
yoke_test(calc answers_test.cpp functions_test.cpp indexes_test.cpp
  lookups_test.cpp command_test.cpp meaning_test.cpp output_test.cpp parser_test.cpp ranges_test.cpp workbook_test.cpp)
target_link_libraries(calc_tests PRIVATE PkgConfig::zip)
target_compile_definitions(calc_tests PRIVATE REFERENCE_DATA="${PROJECT_SOURCE_DIR}/../shared/data/formula"
  FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/calc")
foreach(application knn mlp find mine calc)
  target_link_libraries(${application}_tests PRIVATE yoke_${application} nlohmann_json::nlohmann_json pugixml::pugixml)
  add_dependencies(${application}_tests yoke_command)
  target_compile_definitions(${application}_tests PRIVATE YOKE_COMMAND="$<TARGET_FILE:yoke_command>")
endforeach()

add_subdirectory(parsers)

yoke_test(cuda cards_test.cpp commands_test.cpp faults_test.cpp graphs_test.cpp interop_test.cpp ptx_test.cpp)
target_link_libraries(cuda_tests PRIVATE yoke_stand_in yoke_test_layer)
target_compile_definitions(cuda_tests PRIVATE YOKE_COMMAND="$<TARGET_FILE:yoke_command>")
include(cuda/on_stand_in.cmake)

yoke_test(toolkit declarations_test.cpp)
find_path(YOKE_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CONDA_PREFIX /usr/local/cuda
  PATH_SUFFIXES include targets/x86_64-linux/include)
if(YOKE_CUDA_HEADERS)
  target_include_directories(toolkit_tests SYSTEM PRIVATE ${YOKE_CUDA_HEADERS})
endif()

if(TARGET yoke_mpi)
  add_executable(ranks_tests mpi/ranks_test.cpp)
  target_link_libraries(ranks_tests PRIVATE yoke_test_support yoke::mpi)
  set_target_properties(ranks_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  yoke_test(mpi jobs_test.cpp)
  add_dependencies(mpi_tests ranks_tests yoke_command yoke_stand_in)
  target_link_libraries(mpi_tests PRIVATE nlohmann_json::nlohmann_json)
  target_compile_definitions(mpi_tests PRIVATE YOKE_COMMAND="$<TARGET_FILE:yoke_command>"
    STAND_IN_FOLDER="$<TARGET_FILE_DIR:yoke_stand_in>"
    RANKS_TESTS="$<TARGET_FILE:ranks_tests>" MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()

set(pages README.md docs/kernels.md docs/devices.md docs/data.md docs/failures.md docs/tools.md
  docs/teams.md docs/debugging.md docs/algorithms.md docs/opencl.md docs/porting.md docs/structs.md docs/batches.md)
list(TRANSFORM pages PREPEND ${PROJECT_SOURCE_DIR}/)
set(manual_examples ${CMAKE_CURRENT_BINARY_DIR}/manual_examples.cpp)
add_custom_command(OUTPUT ${manual_examples} DEPENDS ${pages} docs/extract_examples.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=${manual_examples}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/extract_examples.cmake)
add_executable(manual_examples ${manual_examples})
target_link_libraries(manual_examples PRIVATE yoke::yoke)
# People index with any integer type.
target_compile_options(manual_examples PRIVATE -O0 -Wno-conversion)
set_target_properties(manual_examples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(setting YOKE_CHECK=1 YOKE_DEVICES=host YOKE_DEVICES=all)
  add_test(manual.examples_hold/${setting} manual_examples)
  set_tests_properties(manual.examples_hold/${setting} PROPERTIES
    ENVIRONMENT "${setting};OCL_ICD_VENDORS=pocl.icd;YOKE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
foreach(devices host all)
  add_test(NAME manual.the_tutorials_versions_agree/${devices} COMMAND plate)
  set_tests_properties(manual.the_tutorials_versions_agree/${devices} PROPERTIES
    ENVIRONMENT "YOKE_DEVICES=${devices};OCL_ICD_VENDORS=pocl.icd;YOKE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()
set(check_manual python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/check_manual.py)
add_test(NAME manual.links_and_quoted_code_hold COMMAND ${check_manual} Text)
add_test(NAME manual.errors_are_as_quoted
  COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} YOKE_LIBRARY=$<TARGET_FILE:yoke> OCL_ICD_VENDORS=pocl.icd
          YOKE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache ${check_manual} Errors)
add_test(NAME manual.the_chart_is_up_to_date COMMAND python3 -B ${PROJECT_SOURCE_DIR}/scripts/docs/chart.py --check)

yoke_test(package package_test.cpp)
add_dependencies(package_tests manual_examples yoke_command)
target_compile_definitions(package_tests PRIVATE CMAKE_COMMAND="${CMAKE_COMMAND}" CMAKE_GENERATOR="${CMAKE_GENERATOR}"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}" MANUAL_EXAMPLES="${manual_examples}"
  COMPILER="${CMAKE_CXX_COMPILER}")

# Other suites' tests again, with the stand-in's card as their device. ptxas then gets every kernel that they ran.
set(kept_ptx ${CMAKE_CURRENT_BINARY_DIR}/ptx)
add_test(NAME stand_in.no_kernel_is_left_from_an_earlier_run COMMAND ${CMAKE_COMMAND} -E rm -rf ${kept_ptx})
set_tests_properties(stand_in.no_kernel_is_left_from_an_earlier_run PROPERTIES FIXTURES_SETUP no_ptx)

function(on_stand_in name suite filter)
  add_test(NAME stand_in.${name} COMMAND ${suite}_tests --gtest_filter=${filter} --gtest_brief=1)
  set_tests_properties(stand_in.${name} PROPERTIES
    ENVIRONMENT "YOKE_TEST_DEVICE=cuda:0;CUDA_VISIBLE_DEVICES=0;STAND_IN_CUDA_KEEP=${kept_ptx};${ARGN}"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:yoke_stand_in>
    FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests" FIXTURES_REQUIRED no_ptx FIXTURES_SETUP ptx TIMEOUT 900 LABELS stand_in)
  add_dependencies(${suite}_tests yoke_stand_in)
endfunction()

on_stand_in(the_language_holds kernels */cuda)
on_stand_in(maths_functions_give_the_same_bits kernels maths* YOKE_TEST_SAMPLES=200)
on_stand_in(the_algorithms_hold algorithms */cuda)
on_stand_in(random_kernels_give_the_same_bits fuzz */cuda:*a_device*)
on_stand_in(batches_hold batch */cuda:*on_a_device*)
foreach(application knn mlp find mine calc)
  on_stand_in(${application}_holds ${application} */cuda)
endforeach()

add_test(NAME toolkit.ptxas_accepts_every_kernel COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-ptx ${kept_ptx})
set_tests_properties(toolkit.ptxas_accepts_every_kernel PROPERTIES FIXTURES_REQUIRED ptx SKIP_RETURN_CODE 77
  PROCESSORS 2 TIMEOUT 1800)

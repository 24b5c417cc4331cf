# CTest reads this after each suite. A test on all devices waits for its twin on one, and finds its kernels in the
# cache. Side by side, both would compile them.
list(FILTER discovered INCLUDE REGEX "/all$")
foreach(test IN LISTS discovered)
  string(REGEX REPLACE "/all$" "/opencl" twin ${test})
  set_tests_properties(${test} PROPERTIES DEPENDS ${twin})
endforeach()

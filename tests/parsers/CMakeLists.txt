# The targets of scripts/fuzz. Without YOKE_FUZZ they are only objects, so that scripts/lint checks them.
add_library(fuzzing OBJECT EXCLUDE_FROM_ALL fuzzing.cpp)
target_link_libraries(fuzzing PUBLIC yoke_tabular fmt::fmt)

# fuzz_NAME, from NAME.cpp and those libraries.
function(yoke_fuzzer name)
  if(YOKE_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE fuzzing ${ARGN})
endfunction()

yoke_fuzzer(table)
yoke_fuzzer(formula yoke_calc)
yoke_fuzzer(workbook yoke_calc PkgConfig::zip pugixml::pugixml)
yoke_fuzzer(ppm yoke_find)
yoke_fuzzer(model yoke_mlp)
yoke_fuzzer(cache yoke_whole PkgConfig::xxhash)
target_include_directories(fuzz_cache PRIVATE ../../support ../../scheduler)

if(YOKE_FUZZ)
  # The runtime is not instrumented, so this target has its own copy of the readers.
  target_sources(fuzz_cache PRIVATE ../../support/disk_cache.cpp ../../scheduler/history.cpp)
  foreach(readers yoke_files yoke_tabular yoke_calc yoke_mlp yoke_find fuzz_cache)
    target_compile_options(${readers} PRIVATE -O1 -fsanitize=fuzzer-no-link)
    target_compile_options(${readers}
      PUBLIC -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(${readers} PUBLIC -fsanitize=address,undefined)
  endforeach()
endif()

# It has the name of NVIDIA's driver, so it lies in a folder that only the tests put on the loader's path.
add_library(yoke_stand_in SHARED cards.cpp commands.cpp graphs.cpp memory.cpp modules.cpp ptx_arithmetic.cpp ptx_decoder.cpp
  ptx_machine.cpp ptx_parser.cpp)
set_target_properties(yoke_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
target_include_directories(yoke_stand_in PUBLIC .. ../../devices)
target_compile_options(yoke_stand_in PRIVATE -ffp-contract=off -fno-semantic-interposition)
target_compile_definitions(yoke_stand_in INTERFACE YOKE_STAND_IN_FOLDER="$<TARGET_FILE_DIR:yoke_stand_in>")

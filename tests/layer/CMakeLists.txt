add_library(yoke_test_layer SHARED commands.cpp compiler.cpp layer.cpp memory.cpp queries.cpp)
target_include_directories(yoke_test_layer PUBLIC .. PRIVATE ${opencl_INCLUDE_DIRS})
target_compile_definitions(yoke_test_layer INTERFACE YOKE_TEST_LAYER="$<TARGET_FILE:yoke_test_layer>")

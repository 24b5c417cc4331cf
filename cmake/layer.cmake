# One target for each layer. A layer sees only its own folder and those of the layers that it links, so an #include
# against the arrows does not compile.
function(yoke_layer name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC fmt::fmt)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  # The interpreter must not fuse either.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-semantic-interposition)
endfunction()

# Gives a shared library its version, and hides all symbols but those that the linker script lists.
function(yoke_public_library name script)
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${script})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${script}")
endfunction()

# The component `main` is the library, its headers and the command. `mpi` is yoke::mpi.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# A library with its CMake targets, and its pkg-config file with those further fields.
function(yoke_install target name component pkgconfig_fields)
  install(TARGETS ${target} EXPORT ${target} COMPONENT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE yoke:: FILE ${target}-targets.cmake DESTINATION ${package_dir} COMPONENT ${component})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/yoke.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_dir} COMPONENT ${component})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/${name} RENAME copyright COMPONENT ${component})
endfunction()

yoke_install(yoke yoke main "")
install(TARGETS yoke_probe DESTINATION ${CMAKE_INSTALL_LIBDIR}/yoke COMPONENT main)
install(DIRECTORY kernels/include/ devices/include/ runtime/include/ TYPE INCLUDE COMPONENT main)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC COMPONENT main)
install(DIRECTORY docs examples TYPE DOC COMPONENT main)
write_basic_package_version_file(yoke-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/yoke-config.cmake ${PROJECT_BINARY_DIR}/yoke-config-version.cmake DESTINATION ${package_dir}
  COMPONENT main)

if(TARGET yoke_mpi)
  include(CheckCXXSymbolExists)
  block()
    set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
    check_cxx_symbol_exists(MPICH_NUMVERSION mpi.h yoke_has_mpich)
  endblock()
  set(mpi_module ompi-cxx)
  if(yoke_has_mpich)
    set(mpi_module mpich)
  endif()
  yoke_install(yoke_mpi yoke-mpi mpi "Requires: yoke = ${PROJECT_VERSION}, ${mpi_module}")
  install(DIRECTORY mpi/include/ TYPE INCLUDE COMPONENT mpi)
endif()

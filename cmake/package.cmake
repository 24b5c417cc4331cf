# `cpack` in the build folder makes the Debian packages yoke and yoke-mpi.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Yoke project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME yoke)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The library, its headers, and the yoke command with its applications.")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "opencl-icd, yoke-mpi, dataset-fashion-mnist")

set(CPACK_DEBIAN_MPI_PACKAGE_NAME yoke-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "Shares launches between the processes that mpirun starts.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "yoke (= ${PROJECT_VERSION}), libopenmpi-dev, openmpi-bin")

include(CPack)

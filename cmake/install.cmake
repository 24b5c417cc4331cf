include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/yoke)
install(TARGETS yoke EXPORT yoke INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY kernels/include/ devices/include/ runtime/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# The library's dependencies are private, so the exported target is the whole package file.
install(EXPORT yoke NAMESPACE yoke:: FILE yoke-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(yoke-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/yoke-config-version.cmake DESTINATION ${package_dir})

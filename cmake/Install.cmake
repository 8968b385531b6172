# Install rules, the CMake and pkg-config packages, and CPack. The installed tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/baleen)

install(DIRECTORY include/baleen kernels/baleen TYPE INCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set_target_properties(baleen-headers PROPERTIES EXPORT_NAME baleen)
set_target_properties(baleen-compiled PROPERTIES EXPORT_NAME compiled)
set_target_properties(baleen-c PROPERTIES EXPORT_NAME c)
install(TARGETS baleen-headers baleen-compiled baleen-c EXPORT baleenTargets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT baleenTargets NAMESPACE baleen:: DESTINATION ${package_dir})
if(TARGET baleen-cuda)
  set_target_properties(baleen-cuda PROPERTIES EXPORT_NAME cuda)
  install(TARGETS baleen-cuda EXPORT baleenCudaTargets)
  install(EXPORT baleenCudaTargets NAMESPACE baleen:: DESTINATION ${package_dir})
endif()

configure_package_config_file(cmake/baleenConfig.cmake.in baleenConfig.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(baleenConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/baleenConfig.cmake ${PROJECT_BINARY_DIR}/baleenConfigVersion.cmake
              cmake/Dependencies.cmake cmake/OptionalParts.cmake
        DESTINATION ${package_dir})

function(baleen_install_pkg_config name flags libraries)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  configure_file(cmake/baleen.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
baleen_install_pkg_config(baleen -pthread -pthread)
baleen_install_pkg_config(baleen-compiled "-pthread -DBALEEN_COMPILED" "-L\${libdir} -lbaleen-compiled -pthread")
baleen_install_pkg_config(baleen-c "" "-L\${libdir} -lbaleen")

if(TARGET baleen)
  install(TARGETS baleen)
  if(NOT Parquet_FOUND)
    # The wheel's Arrow goes with the tool, where no other program will find it.
    install(PROGRAMS ${wheel_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/baleen)
    file(GLOB notices ${BALEEN_PYARROW_DIR}-*.dist-info/licenses/*)
    install(FILES ${notices} DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow)
    file(RELATIVE_PATH to_arrow ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/baleen)
    set_target_properties(baleen PROPERTIES INSTALL_RPATH $ORIGIN/${to_arrow})
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_VENDOR Baleen)
  set(CPACK_PACKAGE_CONTACT "The Baleen project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libxsimd-dev, nlohmann-json3-dev, tzdata")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()

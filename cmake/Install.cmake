# The components: `library` to run a game, `development` to build one, `server`, and its `manual`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

option(LOCKSTEP_DEB "Give cpack its rules for Debian packages" OFF)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)
set(generated_dir ${PROJECT_BINARY_DIR}/package)

# The first export holds all that needs no other package.
install(TARGETS lockstep lockstep_det lockstep_det_static EXPORT lockstepShared
  RUNTIME COMPONENT library
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS lockstep_static EXPORT lockstepStatic
  ARCHIVE COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/include/lockstep TYPE INCLUDE COMPONENT development FILES_MATCHING PATTERN "*.h")

foreach(export lockstepShared lockstepStatic)
  install(EXPORT ${export} NAMESPACE lockstep:: DESTINATION ${package_dir} COMPONENT development)
endforeach()
write_basic_package_version_file(${generated_dir}/lockstepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lockstepConfig.cmake ${generated_dir}/lockstepConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT development)

# Its paths start at its own folder, so that it is right under `cmake --install --prefix` too.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_system_libraries ${CMAKE_THREAD_LIBS_INIT})
if(WIN32)
  string(APPEND pc_system_libraries " -lws2_32")
endif()
foreach(pc lockstep.pc lockstep-det.pc)
  configure_file(cmake/${pc}.in ${generated_dir}/${pc} @ONLY)
  install(FILES ${generated_dir}/${pc} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endforeach()

if(LOCKSTEP_SERVER)
  install(TARGETS lockstepd lockstepctl RUNTIME COMPONENT server)
  install(TARGETS lockstepd-reload lockstepd-agones RUNTIME DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/lockstepd
          COMPONENT server)
  install(FILES config/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/lockstepd COMPONENT server)
  configure_file(cmake/InstallService.cmake.in ${generated_dir}/InstallService.cmake @ONLY)
  install(SCRIPT ${generated_dir}/InstallService.cmake COMPONENT server)
  if(NOT CMAKE_CROSSCOMPILING) # the pages are made by running the programs
    include(cmake/Manual.cmake)
  endif()
  if(LOCKSTEP_DEB)
    include(cmake/Package.cmake)
  endif()
endif()

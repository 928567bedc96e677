# Three components: `library` to run a game, `development` to build one, and `server`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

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
  configure_file(cmake/InstallService.cmake.in ${generated_dir}/InstallService.cmake @ONLY)
  install(SCRIPT ${generated_dir}/InstallService.cmake COMPONENT server)
endif()

# The Debian packages of `./dev package`: lockstepd, liblockstep0 and liblockstep-dev.
set(LOCKSTEP_DEB_MAINTAINER "The lockstepd authors <lockstepd@example.invalid>" CACHE STRING
  "Who answers for the packages")
set(runtime liblockstep${PROJECT_VERSION_MAJOR})
set(scripts ${PROJECT_SOURCE_DIR}/cmake/debian)

add_custom_target(packaged)
add_dependencies(packaged manual lockstep lockstep_static lockstep_det lockstep_det_static)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SET_DESTDIR ON) # so that the unit names the real paths, and the config goes to /etc
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${LOCKSTEP_DEB_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(${scripts}/changelog.in ${generated_dir}/changelog @ONLY)
execute_process(COMMAND gzip -9nf ${generated_dir}/changelog)

# Makes the package `name` of the components that follow. Its settings are CPACK_DEBIAN_`group`_*.
macro(lockstep_deb group name section)
  set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/${name})
  install(FILES LICENSE RENAME copyright DESTINATION ${documents} COMPONENT deb_${group} EXCLUDE_FROM_ALL)
  install(FILES ${generated_dir}/changelog.gz DESTINATION ${documents} COMPONENT deb_${group} EXCLUDE_FROM_ALL)
  foreach(component deb_${group} ${ARGN})
    string(TOUPPER ${component} upper_case)
    list(APPEND CPACK_COMPONENTS_ALL ${component})
    set(CPACK_COMPONENT_${upper_case}_GROUP ${group})
  endforeach()
  set(CPACK_DEBIAN_${group}_PACKAGE_NAME ${name})
  set(CPACK_DEBIAN_${group}_PACKAGE_SECTION ${section})
endmacro()

lockstep_deb(RELAY lockstepd net server manual)
set(CPACK_DEBIAN_RELAY_DESCRIPTION "authoritative UDP relay for lockstep games
It seals players' inputs into frames at a fixed rate, and sends every frame
to the whole room. This package holds the daemon, its systemd unit, its alert
rules, and the tool lockstepctl.")
set(CPACK_DEBIAN_RELAY_PACKAGE_DEPENDS "ca-certificates, init-system-helpers (>= 1.52)")
set(CPACK_DEBIAN_RELAY_PACKAGE_SUGGESTS prometheus)
set(CPACK_DEBIAN_RELAY_PACKAGE_CONTROL_EXTRA
  ${scripts}/conffiles ${scripts}/postinst ${scripts}/prerm ${scripts}/postrm)

lockstep_deb(RUNTIME ${runtime} libs library)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "client library and determinism kit for lockstepd
A game uses liblockstep to join a lockstepd relay, and liblockstep-det for
arithmetic that gives the same results on every machine.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${scripts}/triggers)
install(FILES ${scripts}/library.lintian-overrides RENAME ${runtime}
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/lintian/overrides COMPONENT deb_RUNTIME EXCLUDE_FROM_ALL)

lockstep_deb(DEV liblockstep-dev libdevel development)
set(CPACK_DEBIAN_DEV_DESCRIPTION "client library and determinism kit for lockstepd - development files
Headers, static libraries, and the files for CMake and pkg-config, to build
a game that plays through a lockstepd relay.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "${runtime} (= ${PROJECT_VERSION}), libprotobuf-c-dev, libsodium-dev")
set(CPACK_DEBIAN_DEV_PACKAGE_SHLIBDEPS OFF)

include(CPack)

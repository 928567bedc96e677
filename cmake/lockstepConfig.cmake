# find_package(lockstep) gives lockstep::lockstep, the shared library, and the determinism kit as
# lockstep::det and lockstep::det_static. It needs no other package.
# find_package(lockstep COMPONENTS static) adds lockstep::static, and needs libsodium and protobuf-c.
include("${CMAKE_CURRENT_LIST_DIR}/lockstepShared.cmake")

if("static" IN_LIST lockstep_FIND_COMPONENTS AND NOT TARGET lockstep::static)
  find_package(Threads QUIET)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(LOCKSTEP_DEPENDENCIES QUIET IMPORTED_TARGET libsodium libprotobuf-c)
  endif()
  if(Threads_FOUND AND LOCKSTEP_DEPENDENCIES_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/lockstepStatic.cmake")
    set_property(TARGET lockstep::static APPEND
      PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:PkgConfig::LOCKSTEP_DEPENDENCIES>")
  endif()
endif()

foreach(lockstep_component IN LISTS lockstep_FIND_COMPONENTS)
  if(TARGET lockstep::${lockstep_component})
    set(lockstep_${lockstep_component}_FOUND TRUE)
  elseif(lockstep_FIND_REQUIRED_${lockstep_component})
    set(lockstep_FOUND FALSE)
    string(CONCAT lockstep_NOT_FOUND_MESSAGE "The component \"${lockstep_component}\" is not available. "
      "There are \"det\", \"det_static\" and \"static\". The last needs pkg-config and the development files of "
      "libsodium and protobuf-c.")
  endif()
endforeach()
unset(lockstep_component)

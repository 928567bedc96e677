# liblockstep, shared and static. Both are packed from the object files of the targets below, so each source
# is compiled once, and the tests of a part run the code that ships. A new part joins this list.
set(parts ls_offline ls_client ls_socket ls_clock ls_replay ls_wire ls_base ls_proto)

add_library(lockstep SHARED)
add_library(lockstep_static STATIC)
add_library(lockstep::lockstep ALIAS lockstep)
add_library(lockstep::static ALIAS lockstep_static)

foreach(library lockstep lockstep_static)
  foreach(part ${parts})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${part}>)
  endforeach()
  add_dependencies(${library} ${parts})
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/include>)
  # Once installed, lockstepConfig.cmake finds the two libraries again.
  target_link_libraries(${library} PRIVATE
    $<BUILD_INTERFACE:PkgConfig::SODIUM> $<BUILD_INTERFACE:PkgConfig::PROTOBUF_C> Threads::Threads)
  if(WIN32)
    target_link_libraries(${library} PRIVATE ws2_32)
  endif()
endforeach()

set_target_properties(lockstep PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(lockstep_static PROPERTIES EXPORT_NAME static)
if(NOT MSVC) # where the DLL's import library is lockstep.lib
  set_target_properties(lockstep_static PROPERTIES OUTPUT_NAME lockstep)
endif()

if(WIN32)
  foreach(part ${parts})
    target_compile_definitions(${part} PRIVATE LOCKSTEP_BUILDING_DLL)
  endforeach()
elseif(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  # Our own symbols are hidden when compiled; this hides those of a dependency that is linked statically.
  target_link_options(lockstep PRIVATE LINKER:--exclude-libs,ALL)
  if(NOT LOCKSTEP_SANITIZE) # Clang leaves a sanitizer's symbols to the program
    target_link_options(lockstep PRIVATE LINKER:--no-undefined)
  endif()
endif()

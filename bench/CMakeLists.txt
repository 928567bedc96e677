# The simulator's tests use it too.
add_library(bench_inputs STATIC freedoom.c inputs.c)
target_include_directories(bench_inputs PUBLIC .)
target_link_libraries(bench_inputs PUBLIC ls_base)

add_library(bench_statistics STATIC statistics.c load/pending.c load/spread.c)
target_link_libraries(bench_statistics PUBLIC bench_inputs)

add_library(bench_common STATIC command.c load/address.c load/crowd.c load/load.c load/port.c load/tally.c)
target_link_libraries(bench_common PUBLIC bench_statistics ls_socket ls_client)

add_executable(lockstep-bench
  det.c det_operations.c flood/flood.c flood/match.c flood/member.c flood/source.c flood/strangers.c
  load/clients.c main.c memory.c player.c refusals.c restart.c rush/listing.c rush/rush.c rush/seekers.c server.c
  tick_rate.c)
target_link_libraries(lockstep-bench PRIVATE bench_common lockstep::det_static m)

pkg_check_modules(ENET QUIET IMPORTED_TARGET libenet)
if(ENET_FOUND)
  add_executable(lockstep-rivals rivals/enet.c rivals/floor.c rivals/main.c rivals/proxy.c rivals/rivals.c)
  target_link_libraries(lockstep-rivals PRIVATE bench_common PkgConfig::ENET)
endif()

find_path(LOCKSTEP_FIXMATH_INCLUDE libfixmath/fix16.h)
find_library(LOCKSTEP_FIXMATH_LIBRARY NAMES libfixmath fixmath)
if(LOCKSTEP_FIXMATH_INCLUDE AND LOCKSTEP_FIXMATH_LIBRARY)
  set_source_files_properties(det_operations.c PROPERTIES COMPILE_DEFINITIONS BENCH_HAS_FIXMATH)
  target_include_directories(lockstep-bench SYSTEM PRIVATE ${LOCKSTEP_FIXMATH_INCLUDE})
  target_link_libraries(lockstep-bench PRIVATE ${LOCKSTEP_FIXMATH_LIBRARY})
endif()

# It runs the two that are beside it.
add_dependencies(lockstep-bench lockstepd lockstepctl)

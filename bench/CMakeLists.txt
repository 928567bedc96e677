add_library(bench_statistics STATIC statistics.c)
target_include_directories(bench_statistics PUBLIC .)

add_executable(lockstep-bench command.c det.c det_operations.c main.c memory.c player.c refusals.c restart.c server.c tick_rate.c)
target_link_libraries(lockstep-bench PRIVATE bench_statistics ls_socket ls_client lockstep::det_static m)

find_path(LOCKSTEP_FIXMATH_INCLUDE libfixmath/fix16.h)
find_library(LOCKSTEP_FIXMATH_LIBRARY NAMES libfixmath fixmath)
if(LOCKSTEP_FIXMATH_INCLUDE AND LOCKSTEP_FIXMATH_LIBRARY)
  set_source_files_properties(det_operations.c PROPERTIES COMPILE_DEFINITIONS BENCH_HAS_FIXMATH)
  target_include_directories(lockstep-bench SYSTEM PRIVATE ${LOCKSTEP_FIXMATH_INCLUDE})
  target_link_libraries(lockstep-bench PRIVATE ${LOCKSTEP_FIXMATH_LIBRARY})
endif()

# It runs the two that are beside it.
add_dependencies(lockstep-bench lockstepd lockstepctl)

add_library(bench_statistics STATIC statistics.c)
target_include_directories(bench_statistics PUBLIC .)

add_executable(lockstep-bench command.c main.c memory.c player.c refusals.c restart.c server.c tick_rate.c)
target_link_libraries(lockstep-bench PRIVATE bench_statistics ls_socket ls_client)
# It runs the two that are beside it.
add_dependencies(lockstep-bench lockstepd lockstepctl)

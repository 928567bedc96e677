# run.sh makes the build that links the targets. Any other only compiles them, so that they keep up.
set(targets admin client config frames probes redis replay server services slash
    state store token verifier wal websocket)

add_library(fuzz_support STATIC forge.c fuzz.c game.c mutate.c stage.c)
target_include_directories(fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_support PUBLIC ls_offline ls_relay)

if(NOT LOCKSTEP_SANITIZE MATCHES "fuzzer")
  list(TRANSFORM targets REPLACE ".+" "fuzz_\\0.c")
  add_library(fuzz_targets OBJECT ${targets} fences.c seeds.c)
  target_link_libraries(fuzz_targets PRIVATE fuzz_support ls_admin ls_websocket)
  return()
endif()

add_executable(fuzz_seeds seeds.c)
target_link_libraries(fuzz_seeds PRIVATE fuzz_support)

foreach(name ${targets})
  add_executable(fuzz_${name} fuzz_${name}.c fences.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE
    -fsanitize=fuzzer LINKER:--wrap=ls_arena_reset LINKER:--wrap=ls_arena_take)
endforeach()
target_link_libraries(fuzz_admin PRIVATE ls_admin)
target_link_options(fuzz_admin PRIVATE LINKER:--wrap=ls_shard_locate LINKER:--wrap=ls_shard_view_cluster)
target_link_libraries(fuzz_config PRIVATE ls_config)
target_link_libraries(fuzz_probes PRIVATE ls_cluster ls_socket)
target_link_options(fuzz_probes PRIVATE LINKER:--wrap=send LINKER:--wrap=recv LINKER:--wrap=poll)
target_link_libraries(fuzz_redis PRIVATE ls_admin ls_cluster PkgConfig::HIREDIS)
target_link_options(fuzz_redis PRIVATE LINKER:--wrap=send LINKER:--wrap=recv LINKER:--wrap=clock_gettime)
target_link_libraries(fuzz_replay PRIVATE ls_summary)
target_link_libraries(fuzz_services PRIVATE ls_agones ls_outcomes)
target_sources(fuzz_slash PRIVATE ${PROJECT_SOURCE_DIR}/src/ctl/slash.c)
target_link_libraries(fuzz_verifier PRIVATE ls_verifier)
target_link_libraries(fuzz_websocket PRIVATE ls_websocket)

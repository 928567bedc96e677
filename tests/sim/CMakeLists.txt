pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.1) # the version that Redis has

add_library(sim STATIC
  cluster.c store.c contract.c contract_cluster.c
  contract_operator.c contract_privacy.c contract_replay.c contract_votes.c disk.c file_system.c
  game.c joining.c operator.c pipe.c player.c recorded_play.c recordings.c searching.c ticks.c world.c)
target_include_directories(sim PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sim PUBLIC ls_relay ls_predict ls_storage PkgConfig::CMOCKA PkgConfig::LUA PRIVATE bench_inputs)
target_compile_definitions(sim PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(name cluster compression delivery delay disk recovery restart schedule)
  lockstep_test(sim_${name} SOURCES test_${name}.c USES sim)
endforeach()

add_library(sim_allocator OBJECT allocator.c)
target_link_libraries(sim_allocator PUBLIC sim)
target_link_options(sim_allocator INTERFACE LINKER:--wrap=malloc LINKER:--wrap=calloc LINKER:--wrap=free)

lockstep_test(sim_memory SOURCES test_memory.c USES sim_allocator)

lockstep_test(sim_random SOURCES test_random.c cipher.c scenario.c scenario_cluster.c scenario_meddler.c scenario_operator.c
  scenario_queue.c USES sim_allocator)
target_link_options(test_sim_random PRIVATE LINKER:--wrap=ls_noise_encrypt LINKER:--wrap=ls_noise_decrypt)
add_test(NAME sim_random_cluster COMMAND test_sim_random)
set_tests_properties(sim_random_cluster PROPERTIES TIMEOUT 600 ENVIRONMENT SIM_CLUSTER=1)
target_link_libraries(test_sim_delay PRIVATE m)

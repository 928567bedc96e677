add_library(sim STATIC
  contract.c contract_operator.c contract_replay.c contract_votes.c disk.c files.c game.c joining.c operator.c
  pipe.c player.c world.c)
target_include_directories(sim PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sim PUBLIC ls_relay ls_client ls_replay PkgConfig::CMOCKA)

foreach(name delivery delay disk recovery restart schedule)
  lockstep_test(sim_${name} SOURCES test_${name}.c USES sim)
endforeach()

lockstep_test(sim_random SOURCES test_random.c scenario.c scenario_operator.c USES sim)

lockstep_test(sim_memory SOURCES test_memory.c USES sim)
target_link_options(test_sim_memory PRIVATE LINKER:--wrap=malloc LINKER:--wrap=calloc LINKER:--wrap=free)

# The simulator's tests once more, with a driver in place of the C client. test.sh builds and runs them.
add_library(remote_client OBJECT EXCLUDE_FROM_ALL client.c pipe.c predictor.c values.c)
target_link_libraries(remote_client PUBLIC sim)
add_custom_target(conformance)

foreach(test sim_random sim_cluster sim_delay sim_delivery sim_restart sim_schedule
    client client_half_paths client_relay_key client_like_relay
    relay_admission relay_pause relay_results relay_return relay_spectators relay_lobby relay_votes relay_snapshots
    relay_server_inputs relay_commands predict_aims predict_predictor predict_sync predict_targets
    matchmaker_quick matchmaker_private matchmaker_rematch matchmaker_list)
  get_target_property(folder test_${test} SOURCE_DIR)
  get_target_property(sources test_${test} SOURCES)
  get_target_property(libraries test_${test} LINK_LIBRARIES)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_executable(conform_${test} EXCLUDE_FROM_ALL ${sources})
  target_compile_definitions(conform_${test} PRIVATE THROUGH_DRIVER)
  target_link_libraries(conform_${test} PRIVATE remote_client ${libraries})
  target_link_options(conform_${test} PRIVATE $<TARGET_PROPERTY:test_${test},LINK_OPTIONS>)
  set_target_properties(conform_${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(conformance conform_${test})
endforeach()

add_test(NAME shared_constants COMMAND ${LOCKSTEP_PYTHON} -B ${PROJECT_SOURCE_DIR}/sdk/constants.py --check)

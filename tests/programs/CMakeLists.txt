foreach(topic addresses bad_network command_line commands desync exits garbage lines log match refusals reload
              replay returning stall tokens workers queues queue_workers regions disk)
  lockstep_python_test(programs_${topic} test_${topic}.py)
endforeach()
lockstep_python_test(programs_rush test_rush.py ENVIRONMENT LOCKSTEP_BENCH=$<TARGET_FILE:lockstep-bench>)
lockstep_python_test(programs_free_space test_free_space.py ENVIRONMENT LOCKSTEP_TD=$<TARGET_FILE:lockstep-td> no_proxy=*)
lockstep_python_test(programs_restart test_restart.py ENVIRONMENT LOCKSTEP_BENCH=$<TARGET_FILE:lockstep-bench>)

lockstep_python_test(programs_bench test_bench.py ENVIRONMENT LOCKSTEP_BENCH=$<TARGET_FILE:lockstep-bench>)
lockstep_test(bench_statistics SOURCES test_bench_statistics.c USES bench_statistics)
lockstep_python_test(programs_flood test_flood.py ENVIRONMENT LOCKSTEP_BENCH=$<TARGET_FILE:lockstep-bench>)

add_executable(arrivals arrivals.c)
target_link_libraries(arrivals PRIVATE ls_socket ls_client ls_token)
set_target_properties(arrivals PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
lockstep_python_test(programs_faults test_faults.py
  ENVIRONMENT LOCKSTEP_ARRIVALS=$<TARGET_FILE:arrivals> LOCKSTEP_TD=$<TARGET_FILE:lockstep-td> no_proxy=*)
lockstep_python_test(programs_shares test_shares.py ENVIRONMENT LOCKSTEP_ARRIVALS=$<TARGET_FILE:arrivals>)

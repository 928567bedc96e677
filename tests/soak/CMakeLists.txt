add_executable(soak_crowd crowd.c game.c report.c table.c visitor.c websocket.c)
target_link_libraries(soak_crowd PRIVATE ls_socket ls_predict ls_client ls_token)
set_target_properties(soak_crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(soak_heap MODULE heap.c)
set_target_properties(soak_heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

lockstep_python_test(soak_trend test_trend.py)

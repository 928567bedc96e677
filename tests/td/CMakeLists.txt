lockstep_test(td_logic SOURCES test_logic.c USES td_logic)
lockstep_test(td_snapshot SOURCES test_snapshot.c USES td_logic)

add_executable(td_scripted_match scripted_match.c)
target_link_libraries(td_scripted_match PRIVATE td_logic)
set_target_properties(td_scripted_match PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME td_scripted_match
         COMMAND sh -c "\"$0\" | diff \"$1\" -" $<TARGET_FILE:td_scripted_match>
                 ${CMAKE_CURRENT_SOURCE_DIR}/scripted_match.expected)

foreach(topic bots demo terminal verify)
  lockstep_python_test(td_${topic} test_${topic}.py ENVIRONMENT LOCKSTEP_TD=$<TARGET_FILE:lockstep-td>)
endforeach()

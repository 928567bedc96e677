# lockstep_test(NAME SOURCES ... USES ...): one cmocka program, run by ctest as NAME.
function(lockstep_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE ${ARG_USES} PkgConfig::CMOCKA)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# Debian's own interpreter comes first, since the python3-* packages install for no other.
find_program(LOCKSTEP_PYTHON python3 HINTS /usr/bin REQUIRED)

# lockstep_python_test(NAME FILE [ENVIRONMENT KEY=VALUE ...]): one unittest file, run by ctest as NAME. It can
# import tests/programs/harness.py.
function(lockstep_python_test name file)
  cmake_parse_arguments(ARG "" "" "ENVIRONMENT" ${ARGN})
  add_test(NAME ${name} COMMAND ${LOCKSTEP_PYTHON} -B -m unittest --verbose ${file}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(PREPEND ARG_ENVIRONMENT LOCKSTEPD=$<TARGET_FILE:lockstepd> LOCKSTEPCTL=$<TARGET_FILE:lockstepctl>
       PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs PYTHONUTF8=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${ARG_ENVIRONMENT}")
endfunction()

foreach(folder base det crypto transport match log matchmaker relay client config storage daemon services
    vectors sim conformance programs interop td fuzz compat layers limits soak cluster)
  add_subdirectory(${folder})
endforeach()

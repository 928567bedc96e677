add_executable(det_calculator calculator.c)
target_link_libraries(det_calculator PRIVATE lockstep::det_static)

# The same with the code that runs where the compiler has no 128-bit type.
get_target_property(kit_sources ls_det SOURCES)
list(TRANSFORM kit_sources PREPEND ${PROJECT_SOURCE_DIR}/src/det/)
add_executable(det_calculator_portable calculator.c ${kit_sources})
target_include_directories(det_calculator_portable PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
target_compile_definitions(det_calculator_portable PRIVATE LOCKSTEP_DET_PORTABLE)

set_target_properties(det_calculator det_calculator_portable PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
lockstep_python_test(det_results test_results.py ENVIRONMENT
  CALCULATOR=$<TARGET_FILE:det_calculator> PORTABLE_CALCULATOR=$<TARGET_FILE:det_calculator_portable>)

foreach(topic numbers random sort)
  lockstep_test(det_${topic} SOURCES test_${topic}.c USES lockstep::det_static)
endforeach()

if(NOT LOCKSTEP_SANITIZE) # it makes builds of its own, which would be the same again
  lockstep_python_test(det_purity test_purity.py ENVIRONMENT CC=${CMAKE_C_COMPILER})
endif()

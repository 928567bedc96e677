# A program that links a sanitized library needs the sanitizer too.
set(sanitize "")
if(LOCKSTEP_SANITIZE)
  set(sanitize -fsanitize=${LOCKSTEP_SANITIZE})
endif()
set(tools BUILD_DIR=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} SANITIZE=${sanitize}
    CMAKE_GENERATOR=${CMAKE_GENERATOR})

foreach(topic library server dev manual reload compose)
  lockstep_python_test(deploy_${topic} test_${topic}.py ENVIRONMENT ${tools})
endforeach()

if(NOT LOCKSTEP_SANITIZE) # it makes builds of its own, which would be the same again
  lockstep_python_test(deploy_client_only test_client_only.py ENVIRONMENT ${tools})
endif()

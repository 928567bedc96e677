foreach(topic cluster disk limits openapi replays rooms server tls tool)
  lockstep_python_test(admin_${topic} test_${topic}.py)
endforeach()
lockstep_python_test(admin_queues test_queues.py ENVIRONMENT LOCKSTEP_TD=$<TARGET_FILE:lockstep-td> no_proxy=*
  PROTOC=${LOCKSTEP_PROTOC} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/programs:${PROJECT_SOURCE_DIR}/tests/interop)

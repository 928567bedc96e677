foreach(topic access outages players moves outcomes)
  lockstep_service_test(cluster_${topic} test_${topic}.py)
endforeach()
set(tests ${PROJECT_SOURCE_DIR}/tests)
lockstep_python_test(cluster_websockets test_websockets.py
  ENVIRONMENT PROTOC=${LOCKSTEP_PROTOC} PYTHONPATH=${tests}/programs:${tests}/interop:${tests}/services/websocket)

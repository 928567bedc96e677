foreach(topic standard joining envelope playing commands compact returning searching)
  lockstep_python_test(interop_${topic} test_${topic}.py ENVIRONMENT PROTOC=${LOCKSTEP_PROTOC})
endforeach()

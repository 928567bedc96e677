foreach(topic values mistakes files print shipped secrets operating queues cluster)
  lockstep_test(config_${topic} SOURCES test_${topic}.c fixture.c USES ls_config)
endforeach()

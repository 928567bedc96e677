foreach(name admission hostile)
  lockstep_test(relay_${name} SOURCES test_${name}.c USES sim)
endforeach()

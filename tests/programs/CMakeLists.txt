foreach(topic match)
  lockstep_python_test(programs_${topic} test_${topic}.py)
endforeach()

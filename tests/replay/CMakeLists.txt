foreach(name reader playback local)
  lockstep_test(replay_${name} SOURCES test_${name}.c sample.c USES ls_offline ls_clock)
endforeach()

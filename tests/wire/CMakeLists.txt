foreach(name handshake_vectors data_vectors)
  lockstep_test(wire_${name} SOURCES test_${name}.c vectors.c USES ls_token PkgConfig::JANSSON)
endforeach()
lockstep_test(wire_log_vectors SOURCES test_log_vectors.c vectors.c USES ls_client PkgConfig::JANSSON)

foreach(name channel quick receiver sender frame token enums recent_min)
  lockstep_test(wire_${name} SOURCES test_${name}.c USES ls_token)
endforeach()

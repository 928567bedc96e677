foreach(name handshake_vectors data_vectors)
  lockstep_test(wire_${name} SOURCES test_${name}.c vectors.c USES ls_token PkgConfig::JANSSON)
endforeach()

foreach(name channel receiver sender frame token enums recent_min)
  lockstep_test(wire_${name} SOURCES test_${name}.c USES ls_token)
endforeach()

lockstep_test(match_apply SOURCES test_apply.c USES ls_match)
lockstep_test(match_compression SOURCES test_compression.c USES ls_match m)
lockstep_test(match_frame SOURCES test_frame.c USES ls_match)
lockstep_test(match_log_vectors SOURCES test_log_vectors.c USES vectors ls_client)

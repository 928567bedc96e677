lockstep_test(client SOURCES test_client.c USES sim)

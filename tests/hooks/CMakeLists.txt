lockstep_test(hooks_agones_plan SOURCES test_agones_plan.c USES ls_hooks)
lockstep_test(hooks_events SOURCES test_events.c USES ls_hooks)
lockstep_test(hooks_transcript SOURCES test_transcript.c USES ls_hooks)

# no_proxy keeps the daemon's and Python's requests on loopback, whatever proxy the machine has.
foreach(topic agones backend verdicts verifiers webhooks)
  lockstep_python_test(hooks_${topic} test_${topic}.py ENVIRONMENT LOCKSTEP_TD=$<TARGET_FILE:lockstep-td> no_proxy=*)
endforeach()

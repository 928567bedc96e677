add_library(ls_hooks STATIC
  agones.c agones_plan.c backlog.c cases.c child.c errands.c events.c fetch.c leftovers.c outbox.c outcome_source.c
  outcomes.c receipt.c transcript.c verdict.c webhooks.c)
target_link_libraries(ls_hooks PUBLIC ls_daemon ls_summary PRIVATE PkgConfig::CURL)

add_library(ls_match STATIC
  apply.c ballots.c compression.c frame.c frame_builder.c log_rules.c match.c requests.c results.c roster.c
  schedule.c seal.c server_inputs.c settings.c teams.c)
target_link_libraries(ls_match PUBLIC ls_transport)

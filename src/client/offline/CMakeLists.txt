add_library(ls_offline STATIC local.c pace.c playback.c welcome.c)
target_link_libraries(ls_offline PUBLIC ls_client ls_replay)

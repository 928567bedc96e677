add_library(ls_replay STATIC block.c entry.c reader.c source.c writer.c)
target_link_libraries(ls_replay PUBLIC ls_match)

# Apart, so that the client library holds only the replay format.
if(LOCKSTEP_SERVER)
  add_library(ls_commit_log STATIC
    checkpoint.c commit_log.c copy.c delay.c frame_index.c recovery.c saved_settings.c wal.c wal_format.c)
  target_link_libraries(ls_commit_log PUBLIC ls_replay)
endif()

add_executable(lockstepctl
  command.c connect.c connection.c digest.c frame_json.c lines.c main.c narrator.c replay.c slash.c
  ticket_file.c token.c)
target_link_libraries(lockstepctl PRIVATE ls_socket ls_client ls_summary ls_config ls_token)

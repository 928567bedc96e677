add_executable(lockstepctl
  api.c api_address.c command.c connect.c connection.c digest.c frame_json.c lines.c main.c narrator.c replay.c
  replay_fetch.c room.c room_create.c room_steer.c server.c slash.c table.c ticket_file.c token.c)
target_link_libraries(lockstepctl PRIVATE ls_socket ls_client ls_summary ls_config ls_token PkgConfig::CURL)

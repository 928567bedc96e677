add_executable(lockstepctl command.c connect.c frame_json.c lines.c main.c ticket_file.c token.c)
target_link_libraries(lockstepctl PRIVATE ls_socket ls_client ls_config ls_token PkgConfig::JANSSON)

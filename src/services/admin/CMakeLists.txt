file(GLOB assets RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  openapi.yaml dashboard/*.css dashboard/*.html dashboard/*.js dashboard/*.svg)
add_custom_command(OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded.c "-DNAMES=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${assets} VERBATIM)

add_library(ls_admin STATIC
  admin.c assets.c commands.c create.c download.c exchange.c fields.c http.c metrics.c problem.c
  replay_index.c replay_store.c replay_terms.c replays.c request.c room_json.c rooms.c routes.c shard_job.c
  status.c tokens.c contact.c forward.c forwarder.c move.c peer_link.c relays.c room_pages.c
  ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
target_link_libraries(ls_admin PUBLIC ls_daemon ls_certificate ls_game_json ls_summary ls_token PkgConfig::MICROHTTPD)

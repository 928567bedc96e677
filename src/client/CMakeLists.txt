add_subdirectory(clock)
add_subdirectory(offline)
add_subdirectory(predict)
add_subdirectory(socket)

add_library(ls_client STATIC
  attempt.c client.c close.c commands.c control.c driver.c events.c feed.c guest.c inputs.c lead.c lobby.c
  offline_server.c outbox.c pacing.c receive.c relays.c roster.c search.c server_clock.c session.c
  snapshots.c stats.c)
target_link_libraries(ls_client PUBLIC ls_match)

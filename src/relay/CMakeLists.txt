# Apart, so that a program which only reads the config does not link the relay.
add_library(ls_settings STATIC settings.c)
target_link_libraries(ls_settings PUBLIC ls_match)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cluster/store.lua)
file(READ cluster/store.lua script HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" script "${script}")
file(CONFIGURE OUTPUT store_script.c CONTENT "#include \"relay/cluster.h\"\nconst char ls_store_script[] = {${script}0};\n")

add_library(ls_relay STATIC
  answer.c commands.c context.c counters.c create_room.c prefetch.c restore.c shard.c views.c
  cluster/copies.c cluster/exchange.c cluster/games_feed.c cluster/inquiries.c cluster/node.c cluster/quorum.c
  cluster/succession.c ${CMAKE_CURRENT_BINARY_DIR}/store_script.c
  net/connection.c net/cookie.c net/handshake.c
  session/admission.c session/aims.c session/authentication.c session/capacity.c session/control.c session/cursor.c
  session/desync.c session/directory.c session/ending.c session/entrance.c session/fanout.c session/host.c
  session/listing.c session/lobby.c session/lookup.c session/member.c session/messages.c session/numbers.c
  session/passes.c session/phases.c session/quotas.c session/room.c session/search.c session/seating.c
  session/snapshots.c session/spent.c session/tick.c session/upload.c)
target_link_libraries(ls_relay PUBLIC ls_settings ls_matchmaker ls_token ls_commit_log)

# Apart, so that a program which only reads the config does not link the relay.
add_library(ls_settings STATIC settings.c)
target_link_libraries(ls_settings PUBLIC ls_base)

add_library(ls_relay STATIC
  admission.c connection.c control.c cookie.c handshake.c match.c member.c proof.c relay.c schedule.c seal.c)
target_link_libraries(ls_relay PUBLIC ls_settings ls_token ls_wire)

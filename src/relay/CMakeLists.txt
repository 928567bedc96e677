# Apart, so that a program which only reads the config does not link the relay.
add_library(ls_settings STATIC settings.c)
target_link_libraries(ls_settings PUBLIC ls_base)

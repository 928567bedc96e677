add_executable(lockstepd main.c)
target_link_libraries(lockstepd PRIVATE ls_admin ls_agones ls_outcomes ls_systemd ls_websocket ls_daemon)
# The two are installed together, so whatever builds the daemon builds this too.
add_dependencies(lockstepd lockstepd-reload lockstepd-agones)

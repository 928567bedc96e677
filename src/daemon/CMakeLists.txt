add_library(ls_store STATIC boot.c disk.c file_jobs.c lanes.c live_matches.c log.c retention.c store.c)
target_link_libraries(ls_store PUBLIC ls_config PkgConfig::UV)

add_library(ls_daemon STATIC listen.c report.c restore.c service.c udp.c worker.c)
target_link_libraries(ls_daemon PUBLIC ls_relay ls_store)

add_executable(lockstepd main.c)
target_link_libraries(lockstepd PRIVATE ls_admin ls_hooks ls_websocket ls_daemon)

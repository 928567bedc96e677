add_library(ls_daemon STATIC listen.c log.c report.c service.c udp.c worker.c)
target_link_libraries(ls_daemon PUBLIC ls_config ls_relay PkgConfig::UV)

add_executable(lockstepd main.c)
target_link_libraries(lockstepd PRIVATE ls_daemon)

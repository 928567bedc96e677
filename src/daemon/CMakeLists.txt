add_library(ls_daemon STATIC
  cluster_link.c daemon.c disk_log.c disk_monitor.c heartbeat.c listen.c load.c log.c log_format.c
  notices.c packet_queue.c report.c requests.c restore.c serve.c setup.c store.c tcp_listener.c udp.c worker.c
  workers.c)
target_link_libraries(ls_daemon PUBLIC ls_cluster ls_relay ls_storage PRIVATE PkgConfig::JANSSON)

add_library(ls_fetch STATIC fetch.c)
target_link_libraries(ls_fetch PUBLIC ls_base PkgConfig::UV PRIVATE PkgConfig::CURL)

add_library(ls_certificate STATIC certificate.c)
target_link_libraries(ls_certificate PUBLIC ls_config PkgConfig::GNUTLS)

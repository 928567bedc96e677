add_library(ls_cluster STATIC connection.c knock.c redis.c)
target_link_libraries(ls_cluster PUBLIC ls_config PRIVATE ls_transport PkgConfig::GNUTLS PkgConfig::HIREDIS)

/* The TCP socket that a part listens on. */
#ifndef LS_DAEMON_TCP_LISTENER_H
#define LS_DAEMON_TCP_LISTENER_H

#include "config/config.h"

/* A descriptor that does not block, or -1. Of a name's addresses it takes the first that this machine has.
 * `key` is the setting, for the error. */
int ls_tcp_listen(const char *key, const ls_host_port *address, ls_host_port *bound, ls_config_error *error);

#endif

/* The TCP socket that `admin.listen` names. */
#ifndef LS_ADMIN_LISTENER_H
#define LS_ADMIN_LISTENER_H

#include <sys/socket.h>

#include "config/config.h"

/* A descriptor that does not block, or -1. Of a name's addresses it takes the first that this machine has. */
int ls_listener_open(const ls_host_port *address, ls_host_port *bound, ls_config_error *error);

ls_host_port ls_socket_address_name(const struct sockaddr_storage *address);

#endif

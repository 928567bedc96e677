/* One blocking connection to Redis. hiredis speaks the protocol and GnuTLS carries it, since the hiredis of
 * Debian 12 has no TLS of its own. */
#ifndef LS_CLUSTER_CONNECTION_H
#define LS_CLUSTER_CONNECTION_H

#include "base/string_list.h"
#include "config/config.h"

#define LS_REDIS_TIMEOUT_S 1 /* for each step: the connect, a write, and a read */
#define LS_REDIS_PROBLEM_SIZE 512

typedef enum ls_redis_result {
    LS_REDIS_OK,
    LS_REDIS_DOWN, /* unreachable, silent, or for now unable to serve */
    LS_REDIS_UNFIT /* unusable until Redis's settings or the relay's change */
} ls_redis_result;

/* All zeros is closed. */
typedef struct ls_redis_connection {
    struct redisContext *context;
    struct gnutls_session_int *tls;
    struct gnutls_certificate_credentials_st *authorities;
    char problem[LS_REDIS_PROBLEM_SIZE]; /* of the latest failure */
} ls_redis_connection;

/* Looks the host up afresh. The settings must outlive the connection. */
ls_redis_result ls_redis_connection_open(ls_redis_connection *connection,
                                         const ls_cluster_settings *settings);
void ls_redis_connection_close(ls_redis_connection *connection);

/* Sends the words of `head` and then the strings of `tail` as one command. The reply's strings and numbers go
 * into `reply`, also from nested arrays. After LS_REDIS_DOWN the connection must be closed. */
ls_redis_result ls_redis_connection_call(ls_redis_connection *connection, const char *const *head,
                                         ls_bytes tail, ls_strings *reply);

/* Sets `problem`, and returns `result`. */
ls_redis_result ls_redis_fail(ls_redis_connection *connection, ls_redis_result result, const char *format,
                              ...) LS_PRINTF(3, 4);

#endif

#include "cluster/connection.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <gnutls/gnutls.h>
#include <hiredis/hiredis.h>
#include <stdarg.h>
#include <string.h>

#define READ_SIZE (16 * LS_KIB)

ls_redis_result ls_redis_fail(ls_redis_connection *connection, ls_redis_result result, const char *format,
                              ...) {
    char text[LS_REDIS_PROBLEM_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ls_text_printable(connection->problem, sizeof connection->problem, text);
    return result;
}

/* ---- Opening ---- */

static bool is_numeric(const char *host) {
    return strchr(host, ':') || inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
}

static ls_redis_result start_tls(ls_redis_connection *connection, const ls_cluster_settings *settings) {
    const char *host = settings->redis.address.host;
    if (gnutls_certificate_allocate_credentials(&connection->authorities) < 0 ||
        gnutls_init(&connection->tls, GNUTLS_CLIENT | GNUTLS_NO_SIGNAL) < 0) {
        return ls_redis_fail(connection, LS_REDIS_DOWN, "out of memory");
    }
    int count = settings->ca_file[0] ? gnutls_certificate_set_x509_trust_file(
                                           connection->authorities, settings->ca_file, GNUTLS_X509_FMT_PEM)
                                     : gnutls_certificate_set_x509_system_trust(connection->authorities);
    if (count <= 0) {
        return ls_redis_fail(connection, LS_REDIS_UNFIT, "no certificate can be read from %s",
                             settings->ca_file[0] ? "cluster.ca_file" : "the system's trust store");
    }
    gnutls_session_t tls = connection->tls;
    int error = gnutls_set_default_priority(tls);
    error = error ? error : gnutls_credentials_set(tls, GNUTLS_CRD_CERTIFICATE, connection->authorities);
    error =
        error || is_numeric(host) ? error : gnutls_server_name_set(tls, GNUTLS_NAME_DNS, host, strlen(host));
    gnutls_session_set_verify_cert(tls, host, 0);
    gnutls_transport_set_int(tls, connection->context->fd);
    error = error ? error : gnutls_handshake(tls);
    if (error == GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR) {
        return ls_redis_fail(connection, LS_REDIS_UNFIT,
                             "its certificate has expired, is not for %s, or is from an authority that "
                             "cluster.ca_file must name",
                             host);
    }
    return error ? ls_redis_fail(connection, LS_REDIS_DOWN, "no TLS handshake: %s", gnutls_strerror(error))
                 : LS_REDIS_OK;
}

ls_redis_result ls_redis_connection_open(ls_redis_connection *connection,
                                         const ls_cluster_settings *settings) {
    const ls_host_port *address = &settings->redis.address;
    struct timeval timeout = {.tv_sec = LS_REDIS_TIMEOUT_S};
    redisContext *context = connection->context =
        redisConnectWithTimeout(address->host, address->port, timeout);
    if (!context || context->err || redisSetTimeout(context, timeout) != REDIS_OK) {
        return ls_redis_fail(connection, LS_REDIS_DOWN, "cannot connect: %s",
                             context ? context->errstr : "out of memory");
    }
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    return settings->redis.has_tls ? start_tls(connection, settings) : LS_REDIS_OK;
}

void ls_redis_connection_close(ls_redis_connection *connection) {
    if (connection->tls) {
        gnutls_deinit(connection->tls);
    }
    if (connection->authorities) {
        gnutls_certificate_free_credentials(connection->authorities);
    }
    redisFree(connection->context);
    connection->tls = NULL;
    connection->authorities = NULL;
    connection->context = NULL;
}

/* ---- Bytes ---- */

/* GnuTLS gives GNUTLS_E_AGAIN both for a time-out and for a record of its own, such as a session ticket. Only
 * the first sets errno. */
static ssize_t transfer(ls_redis_connection *connection, bool sends, char *bytes, size_t size) {
    int descriptor = connection->context->fd;
    ssize_t count = 0;
    do {
        errno = 0;
        if (connection->tls) {
            count = sends ? gnutls_record_send(connection->tls, bytes, size)
                          : gnutls_record_recv(connection->tls, bytes, size);
        } else {
            count = sends ? send(descriptor, bytes, size, MSG_NOSIGNAL) : recv(descriptor, bytes, size, 0);
        }
    } while (count < 0 && (errno == EINTR || (errno == 0 && count == GNUTLS_E_AGAIN)));
    if (count <= 0) {
        ls_redis_fail(connection, LS_REDIS_DOWN, "%s",
                      errno == EAGAIN ? "no answer within a second"
                      : errno         ? strerror(errno)
                                      : "it closed the connection");
    }
    return count;
}

/* Returns the size, or a negative number if out of memory. */
static long long format(char **command, const char *const *head, ls_bytes tail) {
    ls_buffer words = {0};
    ls_buffer sizes = {0};
    bool has_all = true;
    for (ls_bytes each; *head || ls_strings_next(&tail, &each); head += *head != NULL) {
        each = *head ? (ls_bytes){(const uint8_t *)*head, strlen(*head)} : each;
        has_all = has_all && ls_buffer_append(&words, &each.data, sizeof each.data) &&
                  ls_buffer_append(&sizes, &each.size, sizeof each.size);
    }
    long long size = has_all
                         ? redisFormatCommandArgv(command, (int)LS_ITEM_COUNT(&sizes, size_t),
                                                  LS_ITEMS(&words, const char *), LS_ITEMS(&sizes, size_t))
                         : -1;
    ls_buffer_free(&words);
    ls_buffer_free(&sizes);
    return size;
}

static bool send_command(ls_redis_connection *connection, const char *const *head, ls_bytes tail) {
    char *command = NULL;
    long long size = format(&command, head, tail);
    if (size < 0) {
        ls_redis_fail(connection, LS_REDIS_DOWN, "out of memory");
        return false;
    }
    ssize_t count = 1;
    for (long long sent = 0; sent < size && count > 0; sent += count) {
        count = transfer(connection, true, command + sent, (size_t)(size - sent));
    }
    redisFreeCommand(command);
    return count > 0;
}

static redisReply *receive_reply(ls_redis_connection *connection) {
    redisReader *reader = connection->context->reader;
    void *reply = NULL;
    while (!reply) {
        char bytes[READ_SIZE];
        ssize_t count = transfer(connection, false, bytes, sizeof bytes);
        if (count <= 0) {
            return NULL;
        }
        if (redisReaderFeed(reader, bytes, (size_t)count) != REDIS_OK ||
            redisReaderGetReply(reader, &reply) != REDIS_OK) {
            ls_redis_fail(connection, LS_REDIS_DOWN, "its answer cannot be read: %s", reader->errstr);
            return NULL;
        }
    }
    return reply;
}

/* ---- Commands ---- */

/* NOLINTNEXTLINE(misc-no-recursion): hiredis's reader has recursed as deep */
static void flatten(const redisReply *reply, ls_strings *out) {
    if (reply->type == REDIS_REPLY_INTEGER) {
        ls_strings_add_number(out, (uint64_t)reply->integer);
    } else if (reply->str) {
        ls_strings_add(out, (ls_bytes){(const uint8_t *)reply->str, reply->len});
    }
    for (size_t i = 0; i < reply->elements; i++) {
        flatten(reply->element[i], out);
    }
}

/* The errors with which Redis says that it is starting, busy, short of memory or in a failover. */
static bool is_transient(const char *error) {
    static const char *const patterns[] = {
        "LOADING*", "BUSY*", "READONLY*", "MASTERDOWN*", "NOREPLICAS*",
        "MISCONF*", "OOM*",  "NOSCRIPT*", "UNBLOCKED*",  "ERR max number of clients*"};
    bool is_found = false;
    for (size_t i = 0; i < LS_COUNT(patterns); i++) {
        is_found = is_found || ls_pattern_matches(patterns[i], error);
    }
    return is_found;
}

ls_redis_result ls_redis_connection_call(ls_redis_connection *connection, const char *const *head,
                                         ls_bytes tail, ls_strings *reply) {
    ls_strings_clear(reply);
    redisReply *answer = send_command(connection, head, tail) ? receive_reply(connection) : NULL;
    if (!answer) {
        return LS_REDIS_DOWN;
    }
    ls_redis_result result = LS_REDIS_OK;
    if (answer->type == REDIS_REPLY_ERROR) {
        /* A Redis that does not know a command repeats its arguments, which for AUTH are secret. */
        bool is_quoting = ls_pattern_matches("ERR unknown command*", answer->str);
        result =
            ls_redis_fail(connection, is_transient(answer->str) ? LS_REDIS_DOWN : LS_REDIS_UNFIT,
                          "it answers %s with: %s", head[0], is_quoting ? "unknown command" : answer->str);
    } else {
        flatten(answer, reply);
    }
    freeReplyObject(answer);
    return reply->has_failed ? ls_redis_fail(connection, LS_REDIS_DOWN, "out of memory") : result;
}

/* The certificate and key for TLS. It is reference-counted, so open sessions keep theirs through a reload. */
#ifndef LS_DAEMON_CERTIFICATE_H
#define LS_DAEMON_CERTIFICATE_H

#include <gnutls/gnutls.h>

#include "config/config.h"

#define LS_PIN_SIZE 64

/* Not thread-safe, including its reference count. */
typedef struct ls_certificate {
    gnutls_certificate_credentials_t credentials;
    gnutls_priority_t priorities;
    uint64_t expires_unix_s;
    char pin[LS_PIN_SIZE]; /* the hash of the public key, as curl takes it: sha256//BASE64 */
    size_t references;
} ls_certificate;

/* Sets *certificate to a new reference, or to NULL if `files` names none. `section` is the config's, for
 * the error. */
bool ls_certificate_load(const char *section, const ls_tls_files *files, ls_certificate **certificate,
                         ls_config_error *error);

/* Fails where ls_certificate_load() would, and keeps nothing. */
bool ls_certificate_check(const char *section, const ls_tls_files *files, ls_config_error *error);

/* Has the session serve this certificate. Takes a reference for the session, even if it fails. */
bool ls_certificate_use(ls_certificate *certificate, gnutls_session_t session);

/* Accepts NULL. */
void ls_certificate_release(ls_certificate *certificate);

#endif

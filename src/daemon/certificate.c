#include "daemon/certificate.h"

#include <errno.h>
#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA"
#define CHAIN_MAX 16

static bool fail(ls_config_error *error, const char *key, const char *path, const char *problem,
                 const char *cause) {
    char quoted[LS_PATH_SIZE];
    snprintf(error->text, sizeof error->text, "%s: %s %s: %s", key,
             ls_text_quoted(quoted, sizeof quoted, path), problem, cause);
    return false;
}

/* Only a regular file, since reading a pipe would hold up the whole daemon. */
static bool read_file(const char *key, const char *path, gnutls_datum_t *text, ls_config_error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return fail(error, key, path, "cannot be read", strerror(errno));
    }
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > LS_MIB) {
        return fail(error, key, path, "cannot be read", "it must be a regular file of at most 1 MiB");
    }
    int result = gnutls_load_file(path, text);
    return result == 0 || fail(error, key, path, "cannot be read", gnutls_strerror(result));
}

static int read_expiry(const gnutls_datum_t *text, uint64_t *expires_unix_s) {
    gnutls_x509_crt_t chain[CHAIN_MAX];
    unsigned capacity = CHAIN_MAX;
    int count = gnutls_x509_crt_list_import(chain, &capacity, text, GNUTLS_X509_FMT_PEM, 0);
    *expires_unix_s = UINT64_MAX;
    for (int i = 0; i < count; i++) {
        *expires_unix_s = ls_min(*expires_unix_s, (uint64_t)gnutls_x509_crt_get_expiration_time(chain[i]));
        gnutls_x509_crt_deinit(chain[i]);
    }
    return count;
}

static int make_pin(ls_certificate *certificate) {
    gnutls_datum_t first;
    gnutls_pubkey_t key = NULL;
    gnutls_datum_t encoded = {0};
    gnutls_datum_t text = {0};
    uint8_t hash[32];
    int result = gnutls_certificate_get_crt_raw(certificate->credentials, 0, 0, &first);
    result = result ? result : gnutls_pubkey_init(&key);
    result = result ? result : gnutls_pubkey_import_x509_raw(key, &first, GNUTLS_X509_FMT_DER, 0);
    result = result ? result : gnutls_pubkey_export2(key, GNUTLS_X509_FMT_DER, &encoded);
    result = result ? result : gnutls_hash_fast(GNUTLS_DIG_SHA256, encoded.data, encoded.size, hash);
    result = result ? result : gnutls_base64_encode2(&(gnutls_datum_t){hash, sizeof hash}, &text);
    if (result == 0) {
        snprintf(certificate->pin, LS_PIN_SIZE, "sha256//%.*s", (int)text.size, (const char *)text.data);
    }
    gnutls_free(text.data);
    gnutls_free(encoded.data);
    gnutls_pubkey_deinit(key);
    return result;
}

static bool parse(ls_certificate *certificate, const ls_tls_files *files, const gnutls_datum_t *chain,
                  const gnutls_datum_t *key, ls_config_error *error) {
    int result = read_expiry(chain, &certificate->expires_unix_s);
    if (result < 0) {
        return fail(error, "certificate_file", files->certificate_file, "is not a PEM certificate",
                    gnutls_strerror(result));
    }
    result = gnutls_certificate_set_x509_key_mem(certificate->credentials, chain, key, GNUTLS_X509_FMT_PEM);
    result = result < 0 ? result : make_pin(certificate);
    const char *problem = result == GNUTLS_E_CERTIFICATE_KEY_MISMATCH
                              ? "is not the key of the first certificate in certificate_file"
                              : "is not a PEM private key without a password";
    return result >= 0 || fail(error, "key_file", files->key_file, problem, gnutls_strerror(result));
}

static bool fill(ls_certificate *certificate, const ls_tls_files *files, ls_config_error *error) {
    gnutls_datum_t chain = {0};
    gnutls_datum_t key = {0};
    bool filled = read_file("certificate_file", files->certificate_file, &chain, error) &&
                  read_file("key_file", files->key_file, &key, error) &&
                  parse(certificate, files, &chain, &key, error);
    if (key.data) {
        gnutls_memset(key.data, 0, key.size);
    }
    gnutls_free(key.data);
    gnutls_free(chain.data);
    return filled;
}

bool ls_certificate_load(const char *section, const ls_tls_files *files, ls_certificate **certificate,
                         ls_config_error *error) {
    *certificate = NULL;
    if (!files->certificate_file[0]) {
        return true;
    }
    ls_certificate *loaded = calloc(1, sizeof *loaded);
    int result = GNUTLS_E_MEMORY_ERROR;
    if (loaded) {
        loaded->references = 1;
        result = gnutls_certificate_allocate_credentials(&loaded->credentials);
        result = result ? result : gnutls_priority_init(&loaded->priorities, PRIORITIES, NULL);
    }
    if (result != 0) {
        fail(error, "certificate_file", files->certificate_file, "cannot be used", gnutls_strerror(result));
    } else if (fill(loaded, files, error)) {
        *certificate = loaded;
        return true;
    }
    ls_certificate_release(loaded);
    ls_config_error of_key = *error;
    snprintf(error->text, sizeof error->text, "%s.%.*s", section, (int)sizeof of_key.text - 64, of_key.text);
    return false;
}

bool ls_certificate_check(const char *section, const ls_tls_files *files, ls_config_error *error) {
    ls_certificate *certificate = NULL;
    bool is_usable = ls_certificate_load(section, files, &certificate, error);
    ls_certificate_release(certificate);
    return is_usable;
}

bool ls_certificate_use(ls_certificate *certificate, gnutls_session_t session) {
    certificate->references++;
    return gnutls_priority_set(session, certificate->priorities) == 0 &&
           gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials) == 0;
}

void ls_certificate_release(ls_certificate *certificate) {
    if (!certificate || --certificate->references > 0) {
        return;
    }
    if (certificate->priorities) {
        gnutls_priority_deinit(certificate->priorities);
    }
    if (certificate->credentials) {
        gnutls_certificate_free_credentials(certificate->credentials);
    }
    free(certificate);
}

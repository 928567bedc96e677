/* Join tokens: JWTs signed with HS256, HS384 or HS512. */
#ifndef LS_CRYPTO_TOKEN_H
#define LS_CRYPTO_TOKEN_H

#include "base/bytes.h"
#include "base/text.h"
#include "crypto/noise.h"
#include "crypto/role.h"

#define LS_TOKEN_DATA_MAX 512

typedef struct ls_claims {
    ls_name player;
    ls_name room;
    ls_name queue;         /* in place of the room */
    ls_name audience;      /* empty if absent */
    uint64_t expires_s;    /* Unix time */
    uint64_t not_before_s; /* 0 if absent */
    uint64_t issued_s;     /* 0 if absent */
    ls_role role;
    bool has_seat;
    uint32_t seat;
    uint32_t team;
    bool has_match;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    char data[LS_TOKEN_DATA_MAX];
    size_t data_size;
} ls_claims;

/* Computes the handshake's key for "header.claims": the first bytes of the signature that `secret` gives it.
 * False if the hash is not available. */
bool ls_token_key(ls_bytes signed_part, ls_bytes secret, uint8_t key[LS_KEY_SIZE]);

/* Reads "header.claims", whose signature the handshake has verified. `audience` is this server's, or empty.
 * Returns NULL, or a static phrase that says what is wrong. */
const char *ls_token_read(ls_bytes signed_part, const char *audience, ls_claims *claims);

/* Writes a zero-terminated HS256 token, with `data` as a string claim. Returns NULL, or a static phrase that
 * says what is wrong. */
const char *ls_token_mint(const ls_claims *claims, ls_bytes secret, char token[LOCKSTEP_TOKEN_MAX + 1]);

/* "player", "spectator" or "referee". Parsing takes any letter case. */
const char *ls_role_name(ls_role role);
bool ls_role_parse(const char *name, ls_role *role);

/* False unless the text, which may be NULL, is 32 hexadecimal digits. */
bool ls_match_id_parse(const char *text, uint8_t id[LOCKSTEP_MATCH_ID_SIZE]);

#endif

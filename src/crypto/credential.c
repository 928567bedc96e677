#include "crypto/credential.h"

#include <sodium.h>
#include <string.h>

#define TICKET_FORMAT '1'
#define TICKET_BYTES (LS_TICKET_SHOWN_SIZE + LS_KEY_SIZE)
#define WHITE_SPACE " \t\r\n"

_Static_assert(1 + sodium_base64_ENCODED_LEN(TICKET_BYTES, LS_BASE64URL) <= LOCKSTEP_TICKET_SIZE,
               "ticket text");

bool ls_base64url_decode(ls_bytes text, uint8_t *out, size_t capacity, size_t *size) {
    return sodium_base642bin(out, capacity, (const char *)text.data, text.size, "=", size, NULL,
                             LS_BASE64URL) == 0;
}

ls_bytes ls_trimmed(const char *text) {
    text += strspn(text, WHITE_SPACE);
    size_t size = strlen(text);
    while (size > 0 && strchr(WHITE_SPACE, text[size - 1])) {
        size--;
    }
    return (ls_bytes){(const uint8_t *)text, size};
}

lockstep_status ls_credential_from_token(ls_credential *credential, const char *token) {
    ls_bytes text = ls_trimmed(token);
    if (text.size > LOCKSTEP_TOKEN_MAX) {
        return LOCKSTEP_ERROR_TOKEN_SIZE;
    }
    size_t dots = 0;
    size_t last_dot = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '.') {
            dots++;
            last_dot = i;
        }
    }
    if (dots != 2) {
        return LOCKSTEP_ERROR_TOKEN;
    }
    *credential = (ls_credential){.kind = LS_CREDENTIAL_TOKEN, .shown_size = last_dot};
    memcpy(credential->shown, text.data, last_dot);
    ls_bytes signature = {text.data + last_dot + 1, text.size - last_dot - 1};
    uint8_t bytes[LS_SIGNATURE_MAX] = {0};
    size_t size = 0;
    bool whole = ls_base64url_decode(signature, bytes, sizeof bytes, &size) &&
                 (size == 32 || size == 48 || size == 64); /* HS256, HS384 or HS512 */
    memcpy(credential->key, bytes, LS_KEY_SIZE);
    sodium_memzero(bytes, sizeof bytes);
    return whole ? LOCKSTEP_OK : LOCKSTEP_ERROR_TOKEN;
}

void ls_ticket_show(const uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE], uint32_t member,
                    uint8_t shown[LS_TICKET_SHOWN_SIZE]) {
    memcpy(shown, match_id, LOCKSTEP_MATCH_ID_SIZE);
    ls_put_be(shown + LOCKSTEP_MATCH_ID_SIZE, member, 4);
}

void ls_credential_from_ticket(ls_credential *credential, const uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE],
                               uint32_t member, const uint8_t key[LS_KEY_SIZE]) {
    *credential = (ls_credential){.kind = LS_CREDENTIAL_TICKET, .shown_size = LS_TICKET_SHOWN_SIZE};
    ls_ticket_show(match_id, member, credential->shown);
    memcpy(credential->key, key, LS_KEY_SIZE);
}

lockstep_status ls_credential_from_ticket_text(ls_credential *credential, const char *text) {
    ls_bytes ticket = ls_trimmed(text);
    uint8_t bytes[TICKET_BYTES];
    size_t size = 0;
    bool whole =
        ticket.size > 0 && ticket.data[0] == TICKET_FORMAT &&
        ls_base64url_decode((ls_bytes){ticket.data + 1, ticket.size - 1}, bytes, sizeof bytes, &size) &&
        size == sizeof bytes;
    if (whole) {
        uint32_t member = (uint32_t)ls_get_be(bytes + LOCKSTEP_MATCH_ID_SIZE, 4);
        ls_credential_from_ticket(credential, bytes, member, bytes + LS_TICKET_SHOWN_SIZE);
    }
    sodium_memzero(bytes, sizeof bytes);
    return whole ? LOCKSTEP_OK : LOCKSTEP_ERROR_TICKET;
}

void ls_credential_ticket_text(const ls_credential *credential, char text[LOCKSTEP_TICKET_SIZE]) {
    uint8_t bytes[TICKET_BYTES];
    memcpy(bytes, credential->shown, LS_TICKET_SHOWN_SIZE);
    memcpy(bytes + LS_TICKET_SHOWN_SIZE, credential->key, LS_KEY_SIZE);
    text[0] = TICKET_FORMAT;
    sodium_bin2base64(text + 1, LOCKSTEP_TICKET_SIZE - 1, bytes, sizeof bytes, LS_BASE64URL);
    sodium_memzero(bytes, sizeof bytes);
}

void ls_credential_key(ls_credential_kind kind, ls_bytes secret, ls_bytes shown, const char *room,
                       uint8_t key[LS_KEY_SIZE]) {
    if (kind == LS_CREDENTIAL_OPEN) {
        memset(key, 0, LS_KEY_SIZE);
    } else {
        ls_hmac(secret, shown, ls_text_bytes(room), key);
    }
}

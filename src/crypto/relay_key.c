#include "crypto/relay_key.h"

#include <sodium.h>

#include "crypto/credential.h"

/* Shorter than what any ticket's key is computed over, so no ticket can give the relay's secret key away. */
static const char purpose[] = "lockstep relay key";

_Static_assert(sizeof purpose - 1 < LS_TICKET_SHOWN_SIZE, "no ticket has the same input");
_Static_assert(sodium_base64_ENCODED_LEN(LS_KEY_SIZE, LS_BASE64URL) == LS_RELAY_KEY_TEXT_SIZE, "key text");

void ls_relay_key_derive(ls_bytes ticket_secret, ls_key_pair *pair) {
    ls_hmac(ticket_secret, ls_text_bytes(purpose), ls_text_bytes(""), pair->secret);
    crypto_scalarmult_base(pair->public_key, pair->secret);
}

const char *ls_relay_key_text(ls_bytes ticket_secret, char text[LS_RELAY_KEY_TEXT_SIZE]) {
    ls_key_pair pair;
    ls_relay_key_derive(ticket_secret, &pair);
    sodium_memzero(pair.secret, sizeof pair.secret);
    return sodium_bin2base64(text, LS_RELAY_KEY_TEXT_SIZE, pair.public_key, LS_KEY_SIZE, LS_BASE64URL);
}

bool ls_relay_key_parse(const char *text, uint8_t public_key[LS_KEY_SIZE]) {
    size_t size = 0;
    return ls_base64url_decode(ls_trimmed(text), public_key, LS_KEY_SIZE, &size) && size == LS_KEY_SIZE;
}

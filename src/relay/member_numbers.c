#include "relay/member_numbers.h"

#include <sodium.h>
#include <string.h>

#include "relay/match.h"

#define AGE_MAX_MS (LS_SPECTATOR_BIT / 2) /* 12 days, and as many numbers again to count on from there */

uint32_t ls_number_of_spectator(const ls_match *match, const char *name) {
    static const char purpose[] = "spectator number ";
    const ls_secret *secret = &match->relay->secrets->ticket;
    uint8_t key[LS_KEY_SIZE];
    uint8_t hash[LS_KEY_SIZE];
    ls_hmac((ls_bytes){secret->text, secret->size}, (ls_bytes){(const uint8_t *)purpose, sizeof purpose},
            (ls_bytes){match->id, LOCKSTEP_MATCH_ID_SIZE}, key);
    crypto_auth_hmacsha256(hash, (const uint8_t *)name, strlen(name), key);
    sodium_memzero(key, sizeof key);
    return (uint32_t)ls_get_be(hash, 4) | LS_SPECTATOR_BIT;
}

/* It keeps up with the match's age, which passes whatever a restored state has not heard of. */
static uint32_t count_on(ls_match *match) {
    uint64_t age_ms = ls_excess(match->relay->now.unix_ns, match->created_unix_ns) / LS_MS;
    match->last_member =
        (uint32_t)ls_max(match->last_member % (LS_SPECTATOR_BIT - 1) + 1, ls_min(age_ms, AGE_MAX_MS));
    return match->last_member;
}

uint32_t ls_number_draw(ls_match *match, ls_role role) {
    uint32_t number = 0;
    while (number == 0 || ls_match_member(match, number)) {
        number = role == LS_ROLE(SPECTATOR)
                     ? (uint32_t)ls_random_nonzero(&match->relay->random) | LS_SPECTATOR_BIT
                     : count_on(match);
    }
    return number;
}

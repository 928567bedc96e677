#include "relay/cookie.h"

#include <sodium.h>
#include <string.h>

_Static_assert(sizeof(ls_path) == 40, "a path has no padding");
_Static_assert(LS_COOKIE_SIZE == crypto_shorthash_siphashx24_BYTES, "a cookie is one hash");

void ls_cookie_make(const ls_cookie_key *key, uint64_t now_ns, const ls_path *path,
                    uint8_t cookie[LS_COOKIE_SIZE]) {
    uint8_t input[8 + sizeof *path];
    ls_put_be(input, now_ns / LS_COOKIE_EPOCH_NS, 8);
    memcpy(input + 8, path, sizeof *path);
    crypto_shorthash_siphashx24(cookie, input, sizeof input, key->bytes);
}

bool ls_cookie_valid(const ls_cookie_key *key, uint64_t now_ns, const ls_path *path,
                     const uint8_t cookie[LS_COOKIE_SIZE]) {
    for (uint64_t age = 0; age < 2; age++) {
        uint8_t expected[LS_COOKIE_SIZE];
        ls_cookie_make(key, ls_excess(now_ns, age * LS_COOKIE_EPOCH_NS), path, expected);
        if (crypto_verify_16(expected, cookie) == 0) {
            return true;
        }
    }
    return false;
}

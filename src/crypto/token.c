#include "crypto/token.h"

#include <gnutls/crypto.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/game_json.h"
#include "base/numbers.h"
#include "crypto/credential.h"

#define TIME_MAX_S 1e11 /* a larger time must be in milliseconds, and would never expire */

#define XML_SIGNATURE "http://www.w3.org/2001/04/xmldsig-more#"

/* libsodium has no SHA-384. The long names are what .NET writes for HmacSha256Signature and its siblings. */
static const struct {
    const char *name;
    gnutls_mac_algorithm_t mac;
} algorithms[] = {
    {"HS256", GNUTLS_MAC_SHA256}, {XML_SIGNATURE "hmac-sha256", GNUTLS_MAC_SHA256},
    {"HS384", GNUTLS_MAC_SHA384}, {XML_SIGNATURE "hmac-sha384", GNUTLS_MAC_SHA384},
    {"HS512", GNUTLS_MAC_SHA512}, {XML_SIGNATURE "hmac-sha512", GNUTLS_MAC_SHA512},
};

static const char *const role_names[] = {
    [LS_ROLE(PLAYER)] = "player", [LS_ROLE(SPECTATOR)] = "spectator", [LS_ROLE(REFEREE)] = "referee"};

const char *ls_role_name(ls_role role) {
    return (size_t)role < LS_COUNT(role_names) ? role_names[role] : "unknown";
}

bool ls_role_parse(const char *name, ls_role *role) {
    for (size_t i = 0; name && i < LS_COUNT(role_names); i++) {
        if (strcasecmp(name, role_names[i]) == 0) {
            *role = (ls_role)i;
            return true;
        }
    }
    return false;
}

static gnutls_mac_algorithm_t mac_named(const char *name) {
    for (size_t i = 0; name && i < LS_COUNT(algorithms); i++) {
        if (strcmp(name, algorithms[i].name) == 0) {
            return algorithms[i].mac;
        }
    }
    return GNUTLS_MAC_UNKNOWN;
}

/* Searches the header's text, so that no stranger's bytes reach the JSON parser. Without a known name the
 * answer is HS256: if the signature then fits, ls_token_read() can say what is wrong with the header. */
static gnutls_mac_algorithm_t find_mac(ls_bytes signed_part) {
    const uint8_t *dot = memchr(signed_part.data, '.', signed_part.size);
    char header[LOCKSTEP_TOKEN_MAX] = "";
    size_t size = 0;
    ls_base64url_decode((ls_bytes){signed_part.data, dot ? (size_t)(dot - signed_part.data) : 0},
                        (uint8_t *)header, sizeof header - 1, &size);
    for (const char *at = header; (at = strstr(at, "\"alg\"")); at++) {
        char name[64];
        if (sscanf(at, "\"alg\" : \"%63[^\"]", name) == 1 && mac_named(name) != GNUTLS_MAC_UNKNOWN) {
            return mac_named(name);
        }
    }
    return GNUTLS_MAC_SHA256;
}

bool ls_token_key(ls_bytes signed_part, ls_bytes secret, uint8_t key[LS_KEY_SIZE]) {
    uint8_t signature[LS_SIGNATURE_MAX] = {0};
    bool is_made = gnutls_hmac_fast(find_mac(signed_part), secret.data, secret.size, signed_part.data,
                                    signed_part.size, signature) == 0;
    memcpy(key, signature, LS_KEY_SIZE);
    sodium_memzero(signature, sizeof signature);
    return is_made;
}

/* NULL unless the part is base64url of a JSON object. */
static json_t *decode_part(ls_bytes part) {
    uint8_t text[LOCKSTEP_TOKEN_MAX];
    size_t size = 0;
    if (!ls_base64url_decode(part, text, sizeof text, &size)) {
        return NULL;
    }
    json_t *value = ls_game_json_load((ls_bytes){text, size}, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(value)) {
        json_decref(value);
        return NULL;
    }
    return value;
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* Treats null and "" as absent, because libraries write an unset field as either. */
static const json_t *claim(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) || is_text(value, "") ? NULL : value;
}

/* Accepts an integer as well as a string, because backends often have numeric ids for players and rooms. */
static bool read_name(const json_t *value, ls_name name) {
    if (json_is_integer(value)) {
        snprintf(name, sizeof(ls_name), "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return true;
    }
    return ls_label_copy(name, json_string_value(value)) && name[0] != '\0';
}

/* Negative unless the value is a number or a string of digits. In .NET every claim is a string by default. */
static double number_of(const json_t *value) {
    uint64_t whole = 0;
    if (json_is_string(value) && ls_parse_whole(json_string_value(value), UINT64_MAX, &whole)) {
        return (double)whole;
    }
    return json_is_number(value) ? json_number_value(value) : -1;
}

static bool read_time(const json_t *value, uint64_t *seconds) {
    double number = number_of(value);
    if (number < 0 || number > TIME_MAX_S) {
        return false;
    }
    *seconds = (uint64_t)number;
    return true;
}

static bool read_whole(const json_t *value, uint32_t max, uint32_t *whole) {
    double number = number_of(value);
    if (number < 0 || number > max) {
        return false;
    }
    *whole = (uint32_t)number;
    return *whole == number;
}

bool ls_match_id_parse(const char *text, uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    size_t size = 0;
    return text && sodium_hex2bin(id, LOCKSTEP_MATCH_ID_SIZE, text, strlen(text), NULL, &size, NULL) == 0 &&
           size == LOCKSTEP_MATCH_ID_SIZE;
}

static bool read_data(const json_t *value, ls_claims *claims) {
    claims->data_size = json_string_length(value);
    memcpy(claims->data, json_string_value(value), (size_t)ls_min(claims->data_size, sizeof claims->data));
    return claims->data_size <= sizeof claims->data;
}

static bool names_an_audience(const json_t *value) {
    bool names = value && !json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        names |= !is_text(json_array_get(value, i), "");
    }
    return names;
}

/* RFC 7519, 4.1.3: a token with `aud` must be refused unless it names this server. A server with no
 * configured audience therefore refuses every token that names one. */
static const char *check_audience(const json_t *value, const char *audience) {
    if (!audience[0]) {
        return names_an_audience(value) ? "the token has the claim aud, and the server has no token_audience"
                                        : NULL;
    }
    bool is_named = is_text(value, audience);
    for (size_t i = 0; i < json_array_size(value); i++) {
        is_named |= is_text(json_array_get(value, i), audience);
    }
    return is_named ? NULL : "the claim aud must be the server's token_audience, or a list that has it";
}

static const char *read_optional_claims(const json_t *object, ls_claims *claims) {
    const json_t *not_before = claim(object, "nbf");
    const json_t *issued = claim(object, "iat");
    const json_t *role = claim(object, "role");
    const json_t *seat = claim(object, "seat");
    const json_t *team = claim(object, "team");
    const json_t *match = claim(object, "match");
    const json_t *data = claim(object, "data");
    claims->has_seat = seat != NULL;
    claims->has_match = match != NULL;
    if (not_before && !read_time(not_before, &claims->not_before_s)) {
        return "the claim nbf must be a Unix time in seconds";
    }
    if (issued && !read_time(issued, &claims->issued_s)) {
        return "the claim iat must be a Unix time in seconds";
    }
    if (role && !ls_role_parse(json_string_value(role), &claims->role)) {
        return "the claim role must be player, spectator or referee";
    }
    if (seat && !read_whole(seat, LOCKSTEP_SEATS_MAX - 1, &claims->seat)) {
        return "the claim seat must be a whole number from 0 to 127";
    }
    if (team && !read_whole(team, UINT32_MAX, &claims->team)) {
        return "the claim team must be a whole number from 0 to 4294967295";
    }
    if (match && !ls_match_id_parse(json_string_value(match), claims->match_id)) {
        return "the claim match must be 32 hexadecimal digits";
    }
    return data && !read_data(data, claims) ? "the claim data is longer than 512 bytes" : NULL;
}

static const char *read_parts(const json_t *header, const json_t *object, ls_claims *claims) {
    if (!header || !object) {
        return "the header and the claims must be JSON objects, with no repeated key, \\u0000 or integer "
               "past 2^63";
    }
    if (mac_named(json_string_value(claim(header, "alg"))) == GNUTLS_MAC_UNKNOWN) {
        return "the header's alg must be HS256, HS384 or HS512";
    }
    if (claim(header, "crit")) {
        return "the header names critical extensions, and none is supported";
    }
    if (!read_name(claim(object, "sub"), claims->player)) {
        return "the claim sub must be the player's name, 1 to 64 bytes without control characters";
    }
    if (!claim(object, "room") && claim(object, "queue")) {
        if (!read_name(claim(object, "queue"), claims->queue)) {
            return "the claim queue must be the queue's name, 1 to 64 bytes without control characters";
        }
    } else if (!read_name(claim(object, "room"), claims->room)) {
        return "the claim room must be the room's name, 1 to 64 bytes without control characters";
    }
    if (!read_time(claim(object, "exp"), &claims->expires_s)) {
        return "the claim exp must be a Unix time in seconds";
    }
    return read_optional_claims(object, claims);
}

const char *ls_token_read(ls_bytes signed_part, const char *audience, ls_claims *claims) {
    *claims = (ls_claims){0};
    ls_label_copy(claims->audience, audience);
    const uint8_t *dot = memchr(signed_part.data, '.', signed_part.size);
    if (!dot) {
        return "the token has no claims";
    }
    size_t header_size = (size_t)(dot - signed_part.data);
    json_t *header = decode_part((ls_bytes){signed_part.data, header_size});
    json_t *object = decode_part((ls_bytes){dot + 1, signed_part.size - header_size - 1});
    const char *problem = read_parts(header, object, claims);
    problem = problem ? problem : check_audience(claim(object, "aud"), audience);
    json_decref(header);
    json_decref(object);
    return problem;
}

static json_t *claims_object(const ls_claims *claims) {
    char match[2 * LOCKSTEP_MATCH_ID_SIZE + 1];
    sodium_bin2hex(match, sizeof match, claims->match_id, LOCKSTEP_MATCH_ID_SIZE);
    json_t *object = json_pack(
        "{s:s, s:s, s:I, s:s*, s:s*, s:s*}", "sub", claims->player, claims->queue[0] ? "queue" : "room",
        claims->queue[0] ? claims->queue : claims->room, "exp", (json_int_t)claims->expires_s, "role",
        claims->role == LS_ROLE(PLAYER) ? NULL : ls_role_name(claims->role), "match",
        claims->has_match ? match : NULL, "aud", claims->audience[0] ? claims->audience : NULL);
    if ((claims->not_before_s &&
         json_object_set_new(object, "nbf", json_integer((json_int_t)claims->not_before_s))) ||
        (claims->issued_s &&
         json_object_set_new(object, "iat", json_integer((json_int_t)claims->issued_s))) ||
        (claims->has_seat && json_object_set_new(object, "seat", json_integer(claims->seat))) ||
        (claims->team && json_object_set_new(object, "team", json_integer(claims->team))) ||
        (claims->data_size &&
         json_object_set_new(object, "data", json_stringn(claims->data, claims->data_size)))) {
        json_decref(object);
        return NULL;
    }
    return object;
}

/* Appends a dot, unless the token is empty, and the bytes in base64url. False if the token gets too long. */
static bool append_part(char token[LOCKSTEP_TOKEN_MAX + 1], const void *data, size_t size) {
    size_t at = strlen(token);
    if (at + (at > 0) + sodium_base64_encoded_len(size, LS_BASE64URL) > LOCKSTEP_TOKEN_MAX + 1) {
        return false;
    }
    if (at > 0) {
        token[at++] = '.';
    }
    sodium_bin2base64(token + at, LOCKSTEP_TOKEN_MAX + 1 - at, data, size, LS_BASE64URL);
    return true;
}

const char *ls_token_mint(const ls_claims *claims, ls_bytes secret, char token[LOCKSTEP_TOKEN_MAX + 1]) {
    static const char header[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
    json_t *object = claims_object(claims);
    if (!object) {
        return "the claims must be UTF-8";
    }
    char text[LOCKSTEP_TOKEN_MAX];
    size_t size = json_dumpb(object, text, sizeof text, JSON_COMPACT);
    json_decref(object);
    token[0] = '\0';
    uint8_t signature[LS_KEY_SIZE];
    bool fits =
        size <= sizeof text && append_part(token, header, strlen(header)) && append_part(token, text, size);
    ls_hmac(secret, ls_text_bytes(token), ls_text_bytes(""), signature);
    fits = fits && append_part(token, signature, sizeof signature);
    sodium_memzero(signature, sizeof signature);
    return fits ? NULL : lockstep_status_text(LOCKSTEP_ERROR_TOKEN_SIZE);
}

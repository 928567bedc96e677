#include "transport/datagram.h"

#include <sodium.h>
#include <string.h>

#define HELLO_KIND_AT LS_HELLO_BODY_AT
#define HELLO_ROOM_AT (HELLO_KIND_AT + 2)
#define ENVELOPE_KIND 3 /* in the place of a credential's kind */
#define ENVELOPE_AT (HELLO_KIND_AT + 1)

const char *ls_reject_name(ls_reject reject) {
    static const char *const names[LS_REJECT_COUNT] = {
        [LS_ACCEPTED] = "accepted",
        [LS_REJECT_SIZE] = "size",
        [LS_REJECT_VERSION] = "version",
        [LS_REJECT_TYPE] = "type",
        [LS_REJECT_MALFORMED] = "malformed",
        [LS_REJECT_COOKIE] = "cookie",
        [LS_REJECT_BUSY] = "busy",
        [LS_REJECT_CREDENTIAL] = "credential",
        [LS_REJECT_UNKNOWN_CONNECTION] = "unknown_connection",
        [LS_REJECT_FORGED] = "forged",
        [LS_REJECT_REPLAYED] = "replayed",
    };
    return names[reject];
}

uint32_t ls_route(const char *room) {
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const uint8_t *)room, strlen(room));
    return (uint32_t)ls_get_be(hash, 4);
}

void ls_header_write(uint8_t out[LS_HEADER_SIZE], const ls_header *header) {
    out[0] = LS_PROTOCOL_VERSION;
    out[1] = (uint8_t)header->type;
    ls_put_be(out + LS_ROUTE_OFFSET, header->route, 4);
    ls_put_be(out + 6, header->connection, 4);
    ls_put_be(out + 10, header->packet_number, 4);
}

ls_header ls_header_read(const uint8_t in[LS_HEADER_SIZE]) {
    return (ls_header){(ls_datagram_type)in[1], (uint32_t)ls_get_be(in + LS_ROUTE_OFFSET, 4),
                       (uint32_t)ls_get_be(in + 6, 4), (uint32_t)ls_get_be(in + 10, 4)};
}

const uint8_t *ls_echo_of(ls_bytes datagram) {
    return datagram.data + datagram.size - LS_ECHO_SIZE;
}

size_t ls_knock_write(uint8_t *out, uint32_t route, const uint8_t random[LS_ECHO_SIZE], size_t size) {
    memset(out, 0, size);
    ls_header_write(out, &(ls_header){.type = LS_KNOCK, .route = route});
    memcpy(out + size - LS_ECHO_SIZE, random, LS_ECHO_SIZE);
    return size;
}

size_t ls_answer_write(uint8_t *out, ls_datagram_type type, const uint8_t echo[LS_ECHO_SIZE]) {
    out[0] = LS_PROTOCOL_VERSION;
    out[1] = (uint8_t)type;
    memcpy(out + 2, echo, LS_ECHO_SIZE);
    return LS_ANSWER_SIZE;
}

size_t ls_cookie_write(uint8_t *out, ls_bytes answered, const uint8_t cookie[LS_COOKIE_SIZE],
                       const uint8_t relay_key[LS_KEY_SIZE]) {
    memcpy(out + ls_answer_write(out, LS_COOKIE, ls_echo_of(answered)), cookie, LS_COOKIE_SIZE);
    memcpy(out + LS_COOKIE_DATAGRAM_MIN, relay_key, LS_KEY_SIZE);
    /* The address may be forged, so it gets no more bytes than it sent. */
    return answered.size >= LS_COOKIE_DATAGRAM_SIZE ? LS_COOKIE_DATAGRAM_SIZE : LS_COOKIE_DATAGRAM_MIN;
}

size_t ls_refusal_write(uint8_t *out, const uint8_t echo[LS_ECHO_SIZE], lockstep_reason reason) {
    ls_put_be(out + ls_answer_write(out, LS_REFUSAL, echo), (uint64_t)reason, 2);
    return LS_REFUSAL_SIZE;
}

size_t ls_hello_write_prologue(uint8_t *out, const char *room, const uint8_t cookie[LS_COOKIE_SIZE],
                               const ls_credential *credential) {
    ls_bytes name = ls_text_bytes(room);
    ls_header_write(out, &(ls_header){.type = LS_HELLO, .route = ls_route(room)});
    memcpy(out + LS_HEADER_SIZE, cookie, LS_COOKIE_SIZE);
    out[HELLO_KIND_AT] = (uint8_t)credential->kind;
    out[HELLO_KIND_AT + 1] = (uint8_t)name.size;
    memcpy(out + HELLO_ROOM_AT, name.data, name.size);
    size_t at = HELLO_ROOM_AT + name.size;
    ls_put_be(out + at, credential->shown_size, 2);
    memcpy(out + at + 2, credential->shown, credential->shown_size);
    return at + 2 + credential->shown_size;
}

size_t ls_hello_wrap(uint8_t *out, ls_bytes hello, const uint8_t relay_key[LS_KEY_SIZE],
                     const uint8_t secret[LS_KEY_SIZE]) {
    ls_bytes body = {hello.data + LS_HELLO_BODY_AT, hello.size - LS_HELLO_BODY_AT};
    memcpy(out, hello.data, LS_HELLO_BODY_AT);
    out[HELLO_KIND_AT] = ENVELOPE_KIND;
    bool written =
        ls_envelope_write((ls_bytes){out, ENVELOPE_AT}, relay_key, secret, body, out + ENVELOPE_AT);
    return written ? hello.size + LS_ENVELOPE_OVERHEAD : 0;
}

bool ls_hello_is_wrapped(ls_bytes datagram) {
    return datagram.size >= LS_HELLO_BODY_AT + LS_ENVELOPE_OVERHEAD &&
           datagram.data[HELLO_KIND_AT] == ENVELOPE_KIND;
}

size_t ls_hello_unwrap(uint8_t *datagram, size_t size, const ls_key_pair *relay_key) {
    if (!ls_hello_is_wrapped((ls_bytes){datagram, size})) {
        return size;
    }
    ls_bytes envelope = {datagram + ENVELOPE_AT, size - ENVELOPE_AT};
    bool read =
        ls_envelope_read((ls_bytes){datagram, ENVELOPE_AT}, relay_key, envelope, datagram + LS_HELLO_BODY_AT);
    return read ? size - LS_ENVELOPE_OVERHEAD : 0;
}

static bool shown_size_fits(uint8_t kind, size_t size) {
    return (kind == LS_CREDENTIAL_OPEN && size == 0) ||
           (kind == LS_CREDENTIAL_TOKEN && size <= LOCKSTEP_TOKEN_MAX) ||
           (kind == LS_CREDENTIAL_TICKET && size == LS_TICKET_SHOWN_SIZE);
}

bool ls_hello_read(ls_bytes datagram, ls_hello *hello) {
    if (datagram.size < HELLO_ROOM_AT) {
        return false;
    }
    uint8_t kind = datagram.data[HELLO_KIND_AT];
    size_t room_size = datagram.data[HELLO_KIND_AT + 1];
    size_t shown_at = HELLO_ROOM_AT + room_size + 2;
    if (datagram.size < shown_at || !ls_name_valid((const char *)datagram.data + HELLO_ROOM_AT, room_size)) {
        return false;
    }
    size_t shown_size = (size_t)ls_get_be(datagram.data + shown_at - 2, 2);
    size_t noise_at = shown_at + shown_size;
    if (!shown_size_fits(kind, shown_size) || datagram.size < noise_at + LS_NOISE_OVERHEAD) {
        return false;
    }
    *hello = (ls_hello){
        .kind = (ls_credential_kind)kind,
        .shown = {datagram.data + shown_at, shown_size},
        .prologue = {datagram.data, noise_at},
        .noise_message = {datagram.data + noise_at, datagram.size - noise_at},
    };
    memcpy(hello->room, datagram.data + HELLO_ROOM_AT, room_size);
    return ls_header_read(datagram.data).route == ls_route(hello->room);
}

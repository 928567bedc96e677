#include "services/webhooks/events.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "daemon/clock.h"
#include "summary/show.h"

#define RETRY_MAX_NS (5 * LS_MINUTE)

static json_t *event_of(const char *type, const char *id_suffix, json_t *content) {
    json_t *envelope =
        json_pack("{s:s+, s:s, s:I}", "id", ls_text_in(content, "match"), id_suffix, "type", type,
                  "created_unix_ms", (json_int_t)(ls_read_clock_ns(CLOCK_REALTIME) / LS_MS));
    return ls_json_merge(envelope, content);
}

json_t *ls_started_event(json_t *start) {
    return event_of("match.started", "-started", start);
}

/* One frame may have several desyncs, but names a seat at most once in an undecided one and once in a decided
 * one. So the frame, the first seat and `undecided` make the id unique. */
json_t *ls_desync_event(json_t *desync, const lockstep_desync *told) {
    char suffix[LS_EVENT_ID_SIZE];
    snprintf(suffix, sizeof suffix, "-desync-%u-%u%s", told->frame, told->seats[0],
             told->undecided ? "-undecided" : "");
    return event_of("match.desync", suffix, desync);
}

json_t *ls_ended_event(json_t *outcome) {
    return event_of("match.ended", "-ended", outcome);
}

bool ls_event_id_valid(const char *id) {
    size_t size = strlen(id);
    return size > 0 && size < LS_EVENT_ID_SIZE && strspn(id, "0123456789abcdefghijklmnopqrstuvwxyz-") == size;
}

ls_event_headers ls_event_sign(const ls_secret *secret, const char *id, uint64_t unix_s, const char *body) {
    char prefix[LS_EVENT_ID_SIZE + 24];
    uint8_t tag[crypto_auth_hmacsha256_BYTES];
    char base64[sodium_base64_ENCODED_LEN(sizeof tag, sodium_base64_VARIANT_ORIGINAL)];
    crypto_auth_hmacsha256_state state;
    snprintf(prefix, sizeof prefix, "%s.%" PRIu64 ".", id, unix_s);
    crypto_auth_hmacsha256_init(&state, secret->text, secret->size);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)prefix, strlen(prefix));
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)body, strlen(body));
    crypto_auth_hmacsha256_final(&state, tag);
    sodium_memzero(&state, sizeof state);

    ls_event_headers headers;
    snprintf(headers.id, sizeof headers.id, "Webhook-Id: %s", id);
    snprintf(headers.timestamp, sizeof headers.timestamp, "Webhook-Timestamp: %" PRIu64, unix_s);
    snprintf(headers.signature, sizeof headers.signature, "Webhook-Signature: v1,%s",
             sodium_bin2base64(base64, sizeof base64, tag, sizeof tag, sodium_base64_VARIANT_ORIGINAL));
    return headers;
}

uint64_t ls_event_wait_ms(uint64_t first_retry_ns, uint32_t attempts) {
    uint64_t longest_ns = ls_max(RETRY_MAX_NS, first_retry_ns);
    uint64_t wait_ns = first_retry_ns;
    for (uint32_t i = 1; i < attempts && wait_ns < longest_ns; i++) {
        wait_ns *= 2;
    }
    /* The random part keeps a fleet's retries from coming all at once. */
    uint64_t wait_ms = ls_max(ls_min(wait_ns, longest_ns) / LS_MS, 1);
    return wait_ms + randombytes_uniform(ls_saturate32(wait_ms / 4 + 1));
}

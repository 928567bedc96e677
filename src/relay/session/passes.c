/*   pass = kind:1 flags:1 expiry:8 code attributes tag:16 */
#include "relay/session/passes.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define CODE_AT 10
#define ATTRIBUTES_AT (CODE_AT + LS_CODE_LENGTH)

_Static_assert(ATTRIBUTES_AT + LOCKSTEP_ATTRIBUTES_MAX + LS_TAG_SIZE == LS_PASS_MAX, "the largest pass");

static void sign(const ls_shard *shard, const char *purpose, ls_bytes message, uint8_t tag[LS_KEY_SIZE]) {
    const ls_secret *secret = &shard->secrets->ticket;
    ls_hmac((ls_bytes){secret->text, secret->size}, (ls_bytes){(const uint8_t *)purpose, strlen(purpose) + 1},
            message, tag);
}

uint64_t ls_person_of(const ls_shard *shard, const ls_join_request *request, const char *guest) {
    bool has_token = request->kind == LS_CREDENTIAL_TOKEN;
    const char *text = has_token ? request->claims.player : guest;
    uint8_t hash[LS_KEY_SIZE];
    sign(shard, has_token ? "person by token" : "person as guest", ls_text_bytes(text), hash);
    return has_token || strlen(text) >= LOCKSTEP_GUEST_MIN ? ls_max(ls_get_be(hash, 8), 1) : 0;
}

static void make_tag(const ls_shard *shard, const ls_join_request *request, uint64_t person, const char *room,
                     ls_bytes body, uint8_t tag[LS_KEY_SIZE]) {
    char purpose[2 * sizeof(ls_name) + 40];
    snprintf(purpose, sizeof purpose, "pass\n%s\n%s\n%d\n%llx", room, request->game_version,
             (int)request->claims.role, (unsigned long long)person);
    sign(shard, purpose, body, tag);
}

size_t ls_pass_write(const ls_shard *shard, const ls_join_request *request, uint64_t person,
                     const ls_offer *offer, uint8_t pass[LS_PASS_MAX]) {
    size_t size = ATTRIBUTES_AT + strlen(offer->attributes);
    uint8_t tag[LS_KEY_SIZE];
    pass[0] = (uint8_t)offer->kind;
    pass[1] = (uint8_t)(offer->opens | offer->lobby_only << 1);
    ls_put_be(pass + 2, shard->now.unix_ns / LS_SECOND + LS_PASS_LIFE_S, 8);
    memcpy(pass + CODE_AT, offer->code, LS_CODE_LENGTH);
    memcpy(pass + ATTRIBUTES_AT, offer->attributes, size - ATTRIBUTES_AT);
    make_tag(shard, request, person, offer->room, (ls_bytes){pass, size}, tag);
    memcpy(pass + size, tag, LS_TAG_SIZE);
    return size + LS_TAG_SIZE;
}

ls_refusal ls_pass_read(const ls_shard *shard, const ls_join_request *request, uint64_t person, ls_bytes pass,
                        ls_offer *offer) {
    size_t size = (size_t)ls_excess(pass.size, LS_TAG_SIZE);
    uint8_t tag[LS_KEY_SIZE];
    make_tag(shard, request, person, request->claims.room, (ls_bytes){pass.data, size}, tag);
    if (size < ATTRIBUTES_AT || pass.size > LS_PASS_MAX || crypto_verify_16(tag, pass.data + size) != 0) {
        return ls_refuse_with(LOCKSTEP_REASON_UNKNOWN_ROOM, "a queue's rooms are joined through the queue");
    }
    *offer = (ls_offer){.kind = (lockstep_search_kind)pass.data[0],
                        .opens = pass.data[1] & 1,
                        .lobby_only = pass.data[1] & 2};
    memcpy(offer->code, pass.data + CODE_AT, LS_CODE_LENGTH);
    memcpy(offer->attributes, pass.data + ATTRIBUTES_AT, size - ATTRIBUTES_AT);
    return shard->now.unix_ns / LS_SECOND < ls_get_be(pass.data + 2, 8)
               ? LS_NO_REFUSAL
               : ls_refuse_with(LOCKSTEP_REASON_MATCH_GONE, "the search's answer is too old");
}

#include "services/admin/tokens.h"

#include <string.h>

#include "daemon/clock.h"
#include "services/admin/shard_job.h"

#define TTL_DEFAULT_S 3600
#define TTL_MAX_S (10 * 365 * 24 * 3600)

uint32_t ls_body_ttl_s(ls_request *request) {
    uint32_t ttl_s = TTL_DEFAULT_S;
    ls_field_whole(&request->body, "ttl_s", 1, TTL_MAX_S, &ttl_s);
    return ttl_s;
}

json_t *ls_mint_json(ls_request *request, ls_claims *claims, uint32_t ttl_s) {
    const ls_secret *secret = &ls_daemon_secrets(request->admin->daemon)->tokens[0];
    ls_label_copy(claims->room, request->subject);
    ls_label_copy(claims->audience, ls_daemon_config(request->admin->daemon)->relay.token_audience);
    claims->issued_s = ls_read_clock_ns(CLOCK_REALTIME) / LS_SECOND; /* time() may lag behind this clock */
    claims->expires_s = claims->issued_s + ttl_s;
    char token[LOCKSTEP_TOKEN_MAX + 1];
    const char *failure = ls_token_mint(claims, (ls_bytes){secret->text, secret->size}, token);
    if (failure) {
        ls_problem_set(&request->problem, LS_FAULT_INVALID, "%s", failure);
        return NULL;
    }
    json_t *json = json_pack("{s:s, s:o, s:s, s:I}", "player", claims->player, "seat",
                             claims->has_seat ? json_integer(claims->seat) : json_null(), "token", token,
                             "expires_unix_s", (json_int_t)claims->expires_s);
    if (!json) {
        ls_problem_no_memory(&request->problem);
    }
    return json;
}

/* The matchmaker picks the room and the seat. */
static bool check_queue_claims(ls_request *request, const ls_claims *claims) {
    if (claims->has_seat || claims->has_match) {
        return ls_field_refuse(&request->body, claims->has_seat ? "seat" : "match",
                               "cannot go with \"queue\"");
    }
    if (!ls_settings_find_queue(&ls_daemon_config(request->admin->daemon)->relay, claims->queue)) {
        ls_problem_set(&request->problem, LS_FAULT_UNKNOWN_ROOM, "no room of the config has the queue \"%s\"",
                       claims->queue);
        return false;
    }
    return true;
}

void ls_serve_token(ls_request *request) {
    const ls_fields *body = &request->body;
    ls_claims claims = {0};
    const char *data = "";
    ls_fields_require_one(body, "room", "queue");
    ls_field_name(body, "queue", claims.queue);
    ls_field_name(body, "room", request->subject);
    ls_field_require(body, "player");
    ls_field_name(body, "player", claims.player);
    ls_field_role(body, "role", &claims.role);
    claims.has_seat = ls_field_whole(body, "seat", 0, LOCKSTEP_SEATS_MAX - 1, &claims.seat);
    ls_field_whole(body, "team", 0, UINT32_MAX, &claims.team);
    ls_field_text(body, "data", sizeof claims.data, &data);
    claims.data_size = strlen(data);
    memcpy(claims.data, data, claims.data_size);
    claims.has_match = ls_field_match(body, "match", claims.match_id);
    uint32_t ttl_s = ls_body_ttl_s(request);
    if (request->problem.fault != LS_FAULT_NONE) {
        return;
    }
    /* A token for a given match needs no rule in the config: a reload may have removed it while the match
     * runs. */
    bool is_allowed =
        claims.queue[0] ? check_queue_claims(request, &claims) : claims.has_match || ls_require_rule(request);
    json_t *token = is_allowed ? ls_mint_json(request, &claims, ttl_s) : NULL;
    if (token) {
        ls_answer_json(request, MHD_HTTP_OK, token);
    }
}

/* Creating a room. */
#include <string.h>

#include "services/admin/relays.h"
#include "services/admin/room_json.h"
#include "services/admin/shard_job.h"
#include "services/admin/tokens.h"

#define NO_SEAT UINT32_MAX

typedef struct creation {
    ls_shard_job job;
    ls_create_request wanted;
    ls_reservation roster[LOCKSTEP_SEATS_MAX];
    bool wants_tokens;
    uint32_t ttl_s;
    ls_room_view room;
} creation;

static void read_seed(const ls_fields *body, ls_seed *seed) {
    json_t *given = ls_field(body, "seed");
    const char *text = json_string_value(given);
    if (json_is_integer(given) && json_integer_value(given) >= 0) {
        *seed = (ls_seed){true, (uint64_t)json_integer_value(given)};
    } else if (text && strlen(text) == json_string_length(given)) {
        seed->fixed = ls_parse_whole(text, UINT64_MAX, &seed->value);
    }
    if (given && !seed->fixed) {
        ls_field_refuse(body, "seed", "must be an integer or a decimal string, from 0 to 2^64 - 1");
    }
}

static void read_reservation(const ls_fields *entry, ls_reservation *roster, size_t index) {
    ls_reservation *reservation = &roster[index];
    const char *data = "";
    reservation->seat = NO_SEAT;
    ls_fields_allow(entry, "player seat team data");
    ls_field_require(entry, "player");
    ls_field_name(entry, "player", reservation->player);
    ls_field_whole(entry, "seat", 0, LOCKSTEP_SEATS_MAX - 1, &reservation->seat);
    ls_field_whole(entry, "team", 0, UINT32_MAX, &reservation->team);
    ls_field_text(entry, "data", sizeof reservation->data, &data);
    reservation->data_size = strlen(data);
    memcpy(reservation->data, data, reservation->data_size);
    for (size_t i = 0; i < index; i++) {
        if (strcmp(roster[i].player, reservation->player) == 0) {
            ls_field_refuse(entry, "player", "repeats that of roster[%zu]", i);
        } else if (reservation->seat != NO_SEAT && roster[i].seat == reservation->seat) {
            ls_field_refuse(entry, "seat", "repeats that of roster[%zu]", i);
        }
    }
}

static void assign_seats(ls_reservation *roster, size_t count) {
    bool is_taken[LOCKSTEP_SEATS_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        if (roster[i].seat != NO_SEAT) {
            is_taken[roster[i].seat] = true;
        }
    }
    uint32_t seat = 0;
    for (size_t i = 0; i < count; i++) {
        while (roster[i].seat == NO_SEAT) {
            roster[i].seat = is_taken[seat] ? NO_SEAT : seat;
            seat++;
        }
    }
}

static void read_roster(const ls_fields *body, creation *work) {
    json_t *roster = ls_field(body, "roster");
    size_t count = json_array_size(roster);
    if (roster && (!json_is_array(roster) || count > LOCKSTEP_SEATS_MAX)) {
        ls_field_refuse(body, "roster", "must be an array of up to %d players", LOCKSTEP_SEATS_MAX);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ls_fields entry = {.object = json_array_get(roster, i), .problem = body->problem};
        size_t size = (size_t)snprintf(entry.prefix, sizeof entry.prefix, "roster[%zu]", i);
        if (!json_is_object(entry.object)) {
            ls_field_refuse(body, entry.prefix, "must be an object, such as {\"player\": \"alice\"}");
            return;
        }
        entry.prefix[size] = '.';
        read_reservation(&entry, work->roster, i);
    }
    assign_seats(work->roster, count);
    work->wanted.roster = count > 0 ? work->roster : NULL;
    work->wanted.roster_count = count;
}

static void create_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    creation *work = LS_OWNER(base, creation, job.base);
    work->job.answer = ls_shard_create_room(shard, now, &work->wanted);
    ls_shard_inspect(shard, work->wanted.room, &work->room, NULL, &(size_t){0});
}

/* The match takes each player's team and data from the roster, so the tokens leave them out and cannot exceed
 * LOCKSTEP_TOKEN_MAX. */
static json_t *mint_tokens(ls_request *request, const creation *work) {
    json_t *tokens = json_array();
    for (size_t i = 0; i < work->wanted.roster_count; i++) {
        ls_claims claims = {.has_seat = true, .seat = work->roster[i].seat, .has_match = true};
        memcpy(claims.player, work->roster[i].player, sizeof claims.player);
        memcpy(claims.match_id, work->job.answer.match_id, sizeof claims.match_id);
        tokens = ls_json_push(tokens, ls_mint_json(request, &claims, work->ttl_s));
    }
    return tokens;
}

static void answer_creation(ls_request *request) {
    const creation *work = request->work;
    json_t *json = ls_json_with(ls_shard_job_json(&work->job), "seats", json_integer(work->room.seats));
    json = ls_with_relay(request, ls_json_with(json, "seed", ls_seed_json(work->room.seed)));
    if (work->wants_tokens) {
        json = ls_json_with(json, "tokens", mint_tokens(request, work));
    }
    ls_answer_json(request, work->job.answer.status == LS_COMMAND_DONE ? MHD_HTTP_CREATED : MHD_HTTP_OK,
                   json);
}

void ls_serve_creation(ls_request *request) {
    const ls_fields *body = &request->body;
    creation *work = ls_request_work(request, sizeof *work);
    if (!work) {
        return;
    }
    work->wanted.room = request->subject;
    ls_field_require(body, "room");
    ls_field_name(body, "room", request->subject);
    ls_field_whole(body, "seats", 1, LOCKSTEP_SEATS_MAX, &work->wanted.seats);
    read_seed(body, &work->wanted.seed);
    ls_field_text(body, "metadata", LOCKSTEP_METADATA_MAX, &work->wanted.metadata);
    read_roster(body, work);
    ls_field_flag(body, "tokens", &work->wants_tokens);
    if (work->wants_tokens && work->wanted.roster_count == 0) {
        ls_field_refuse(body, "tokens", "needs a roster");
    }
    work->ttl_s = ls_body_ttl_s(request);
    work->job.inquiry.opens = true;
    ls_shard_job_send(&work->job, request, create_on_shard, answer_creation);
}

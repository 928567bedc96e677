#include "services/admin/room_json.h"

#include <inttypes.h>
#include <string.h>

#include "crypto/token.h"
#include "daemon/udp.h"
#include "summary/summary.h"

json_t *ls_match_id_json(const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    ls_id_label label;
    return json_string(ls_label_id(&label, id));
}

json_t *ls_seed_json(uint64_t seed) {
    return json_sprintf("%" PRIu64, seed);
}

static json_t *number_if(bool is_known, uint32_t number) {
    return is_known ? json_integer(number) : json_null();
}

json_t *ls_text_or_null_json(const char *text) {
    return text[0] ? ls_json_text(text) : json_null();
}

static const char *access_name(ls_access access) {
    return access == LS_ACCESS_OPEN ? "open" : "token";
}

json_t *ls_member_json(const ls_member_view *member) {
    static const char *const standings[] = {[LS_HASH_UNCHECKED] = "unchecked",
                                            [LS_HASH_IN_STEP] = "in_step",
                                            [LS_HASH_TIED] = "suspected",
                                            [LS_HASH_DIVERGED] = "diverged"};
    char text[LS_HOST_PORT_TEXT_SIZE];
    const char *address = NULL;
    const char *transport = NULL;
    if (member->has_path) {
        ls_host_port remote = ls_path_remote(&member->path);
        address = ls_host_port_format(&remote, text);
        transport = member->path.socket == LS_SOCKET_STREAM ? "websocket" : "udp";
    }
    json_t *json = json_pack(
        "{s:s, s:s, s:o, s:I, s:s, s:b, s:b, s:b, s:I, s:s?, s:s?}", "name", member->name, "role",
        ls_role_name(member->role), "seat", number_if(member->role == LS_ROLE(PLAYER), member->seat), "team",
        (json_int_t)member->team, "platform", member->platform, "joined", member->has_joined, "connected",
        member->connected, "ready", member->ready, "progress", (json_int_t)member->progress, "address",
        address, "transport", transport);
    json = ls_json_with(json, "round_trip_us", json_integer((json_int_t)(member->round_trip_ns / LS_US)));
    json = ls_json_with(json, "loss_up", json_real(ls_share(member->loss_up)));
    json = ls_json_with(json, "loss_down", json_real(ls_share(member->loss_down)));
    json = ls_json_with(json, "frames_behind", json_integer(member->frames_behind));
    json = ls_json_with(json, "disconnects", json_integer(member->disconnects));
    json = ls_json_with(json, "inputs", json_integer((json_int_t)member->inputs));
    json = ls_json_with(json, "standing", json_string(standings[member->standing]));
    json = ls_json_with(json, "differed_frame",
                        number_if(member->standing >= LS_HASH_TIED, member->differed_frame));
    json = ls_json_with(json, "checked_frame",
                        number_if(member->checked_frames > 0, member->checked_frames - 1));
    return ls_json_with(json, "reported", json_boolean(member->has_result));
}

static json_t *lobby_json(const ls_room_view *room) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "queue", ls_text_or_null_json(room->queue),
                     "attributes", ls_json_text(room->attributes), "code", ls_text_or_null_json(room->code),
                     "host", ls_text_or_null_json(room->host), "host_seat",
                     number_if(room->host[0], room->host_seat), "private", room->is_private, "locked",
                     room->is_locked);
}

json_t *ls_room_json(const ls_room_view *room) {
    static const char *const phases[] = {
        [LS_LOBBY] = "lobby", [LS_RUNNING] = "running", [LS_ENDED] = "ended"};
    json_t *json =
        json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:I, s:I, s:s, s:o}", "room", room->room, "rule",
                  room->rule, "phase", phases[room->phase], "match", ls_match_id_json(room->match_id),
                  "access", access_name(room->access), "seed", ls_seed_json(room->seed), "tick_rate",
                  (json_int_t)room->tick_rate, "seats", (json_int_t)room->seats, "game_version",
                  room->game_version, "metadata", ls_json_text(room->metadata));
    json = ls_json_merge(json, lobby_json(room));
    json = ls_json_with(json, "players", json_integer(room->players));
    json = ls_json_with(json, "connected", json_integer(room->connected));
    json = ls_json_with(json, "spectators", json_integer(room->spectators));
    json = ls_json_with(json, "frames", json_integer(room->frames));
    json = ls_json_with(json, "played_ms", json_integer((json_int_t)(room->played_ns / LS_MS)));
    json = ls_json_with(json, "speed", json_real((double)room->speed / LOCKSTEP_SPEED_NORMAL));
    json = ls_json_with(json, "paused", json_boolean(room->paused));
    json = ls_json_with(json, "recorded", json_boolean(room->is_recorded));
    json = ls_json_with(json, "replay", ls_text_or_null_json(room->replay));
    json = ls_json_with(json, "out_of_step", json_integer(room->out_of_step));
    json = ls_json_with(json, "sides", ls_json_sides(room->sides));
    json_t *struggling = json_array();
    for (uint32_t i = 0; i < room->struggling_count; i++) {
        struggling = ls_json_push(struggling, ls_member_json(&room->struggling[i]));
    }
    json = ls_json_with(json, "struggling", struggling);
    json = ls_json_with(json, "worst", room->players > 0 ? ls_member_json(&room->worst) : json_null());
    return ls_json_with(json, "first_out_of_step",
                        room->out_of_step > 0 ? ls_member_json(&room->first_out_of_step) : json_null());
}

json_t *ls_empty_room_json(const ls_room_settings *rule) {
    ls_room_view room = {.access = rule->access,
                         .tick_rate = rule->tick_rate,
                         .seats = rule->players,
                         .speed = LOCKSTEP_SPEED_NORMAL,
                         .is_recorded = rule->record};
    memcpy(room.room, rule->name, sizeof room.room);
    memcpy(room.rule, rule->name, sizeof room.rule);
    memcpy(room.game_version, rule->game_version, sizeof room.game_version);
    memcpy(room.metadata, rule->metadata, sizeof room.metadata);
    json_t *json = ls_json_with(ls_room_json(&room), "phase", json_string("empty"));
    json = ls_json_with(json, "match", json_null());
    return ls_json_with(json, "seed", rule->seed.fixed ? ls_seed_json(rule->seed.value) : json_null());
}

json_t *ls_rule_json(const ls_room_settings *rule) {
    return json_pack("{s:s, s:b, s:I, s:I, s:s, s:b, s:o}", "name", rule->name, "pattern",
                     strchr(rule->name, '*') != NULL, "seats", (json_int_t)rule->players, "tick_rate",
                     (json_int_t)rule->tick_rate, "access", access_name(rule->access), "api_only",
                     rule->api_only, "queue", ls_text_or_null_json(rule->queue));
}

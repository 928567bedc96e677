#include "relay/commands.h"

#include <string.h>

#include "base/crc32.h"
#include "match/requests.h"
#include "relay/answer.h"
#include "relay/cluster/quorum.h"
#include "relay/cluster/succession.h"
#include "relay/session/cursor.h"
#include "relay/session/directory.h"
#include "relay/session/numbers.h"
#include "relay/session/phases.h"
#include "relay/session/seating.h"

static ls_answer wrong_phase(const ls_room *room) {
    return ls_answer_failure(LS_COMMAND_WRONG_PHASE,
                             room->phase == LS_LOBBY ? "the match has not started" : "the match has ended");
}

static ls_answer done_if(ls_room *room, bool has_changed) {
    return ls_answer_success(room, has_changed ? LS_COMMAND_DONE : LS_COMMAND_REPEATED);
}

static ls_answer start(ls_room *room) {
    if (room->phase != LS_LOBBY) {
        return room->phase == LS_RUNNING ? done_if(room, false) : wrong_phase(room);
    }
    if (room->match->player_count == 0) {
        return ls_answer_failure(LS_COMMAND_WRONG_PHASE, "the lobby has no player");
    }
    ls_phases_start(room);
    return done_if(room, true);
}

static ls_answer end(ls_room *room) {
    ls_phase phase = room->phase;
    if (phase == LS_RUNNING) {
        ls_phases_end(room, LOCKSTEP_END_OPERATOR);
    } else if (phase == LS_LOBBY) {
        ls_phases_close(room, LOCKSTEP_REASON_LOBBY_CLOSED);
    }
    return done_if(room, phase != LS_ENDED);
}

static ls_answer pause_or_change_speed(ls_room *room, ls_match_record_type type, uint32_t speed) {
    uint64_t version = room->match->version;
    uint32_t fastest = ls_match_fastest(room->match);
    if (room->phase != LS_RUNNING) {
        return wrong_phase(room);
    }
    if (type == LS_MATCH_SPEED && (speed < LOCKSTEP_SPEED_MIN || speed > fastest)) {
        return ls_answer_failure(LS_COMMAND_INVALID, "at %u frames a second, the speed must be from %g to %g",
                                 room->match->settings.tick_rate,
                                 (double)LOCKSTEP_SPEED_MIN / LOCKSTEP_SPEED_NORMAL,
                                 (double)fastest / LOCKSTEP_SPEED_NORMAL);
    }
    ls_room_apply(room, (ls_match_record){.type = type, .seat = LOCKSTEP_SEAT_SERVER, .speed = speed});
    return done_if(room, room->match->version != version);
}

/* ---- Kicking ---- */

/* `spectator` is the number that goes with the command's name. A spectator who came back by ticket has that
 * number, but may be listed under another name. */
static bool is_meant(const ls_member *member, const ls_command *command, uint32_t spectator) {
    if (!command->player) {
        return member->role != LS_ROLE(SPECTATOR) && member->seat == command->seat;
    }
    return (!command->role || member->role == *command->role) &&
           (strcmp(member->participant->name, command->player) == 0 || member->number == spectator);
}

/* Members of several roles may have one name, and so may a queue's guests. Only tokens prove that they are
 * one person. */
static bool is_ambiguous(const ls_room *room, const ls_command *command, uint32_t spectator) {
    const ls_member *first = NULL;
    bool has_several = false;
    bool is_proven = true;
    LS_EACH_MEMBER(room, member) {
        if (is_meant(member, command, spectator)) {
            first = first ? first : member;
            has_several |=
                member->role != first->role || (member->role == LS_ROLE(PLAYER) &&
                                                member->participant->person != first->participant->person);
            is_proven &= member->participant->has_token || member->number == spectator;
        }
    }
    return has_several && !is_proven;
}

static ls_answer kick(ls_room *room, const ls_command *command) {
    if (command->player && !ls_name_valid(command->player, strlen(command->player))) {
        return ls_answer_failure(
            LS_COMMAND_INVALID, "a player's name must be 1 to 64 bytes of UTF-8, without control characters");
    }
    if (room->phase == LS_ENDED) {
        return wrong_phase(room);
    }
    bool has_kicked = false;
    uint32_t spectator = command->player ? ls_number_of_spectator(room, command->player) : 0;
    if (is_ambiguous(room, command, spectator)) {
        return ls_answer_failure(
            LS_COMMAND_INVALID,
            ls_match_has_queue(room->match)
                ? "several members have that name; give the seat, or the role spectator"
                : "members of several roles have that name; give the role too, or the seat");
    }
    for (ls_member *member = ls_room_first_member(room), *next = NULL; member; member = next) {
        next = ls_member_next(member);
        if (!is_meant(member, command, spectator)) {
            continue;
        }
        if (!ls_seating_ban_member(member, command->player ? command->player : member->participant->name)) {
            return ls_answer_out_of_memory();
        }
        ls_seating_kick(member);
        has_kicked = true;
    }
    ls_role role = command->role ? *command->role : LS_ROLE(SPECTATOR); /* every ban covers watching */
    if (has_kicked || (command->player && ls_match_bans_name(room->match, command->player, role))) {
        return done_if(room, has_kicked);
    }
    return ls_answer_failure(LS_COMMAND_UNKNOWN_MEMBER, !command->player ? "nobody has that seat"
                                                        : command->role
                                                            ? "nobody in that role has that name"
                                                            : "nobody in the match has that name");
}

/* ---- The server's inputs ---- */

static ls_answer repeat_input(ls_room *room, const ls_input_key *known, ls_bytes data) {
    if (known->checksum != ls_crc32(0, data.data, data.size)) {
        return ls_answer_failure(LS_COMMAND_INVALID, "that key was given with another input");
    }
    ls_answer answer = done_if(room, false);
    answer.sequence = known->sequence;
    return answer;
}

static ls_answer put_input(ls_room *room, const ls_command *command) {
    const ls_match *match = room->match;
    const ls_server_inputs *inputs = &match->server_inputs;
    ls_server_input input = {match->frames, command->input, command->key ? command->key : ""};
    if (input.data.size > LOCKSTEP_INPUT_MAX) {
        return ls_answer_failure(LS_COMMAND_INVALID, "an input may have %u bytes at most",
                                 (unsigned)LOCKSTEP_INPUT_MAX);
    }
    if (!ls_label_valid(input.key, strlen(input.key))) {
        return ls_answer_failure(LS_COMMAND_INVALID,
                                 "a key must be at most 64 bytes of UTF-8, without control characters");
    }
    const ls_input_key *known = ls_server_inputs_find(inputs, input.key);
    if (known) {
        return repeat_input(room, known, input.data);
    }
    if (room->phase == LS_ENDED) {
        return wrong_phase(room);
    }
    if (room->phase == LS_LOBBY && !match->origin.roster &&
        (match->last_member == 0 || room->member_count == 0)) {
        return ls_answer_failure(LS_COMMAND_WRONG_PHASE, "the lobby has no player");
    }
    if (!ls_server_inputs_can_take(inputs, input.data.size)) {
        return ls_answer_failure(LS_COMMAND_TRY_LATER, "too many of the server's inputs wait for a frame");
    }
    if (!ls_room_apply(room, (ls_match_record){.type = LS_MATCH_SERVER_INPUT, .server_input = &input})) {
        return ls_answer_out_of_memory();
    }
    ls_answer answer = done_if(room, true);
    answer.sequence = ls_server_inputs_total(inputs);
    return answer;
}

/* ---- Finding the match ---- */

static ls_answer move(ls_room *room, const char *relay) {
    const ls_cluster *cluster = room->shard->cluster;
    if (cluster && relay && strcmp(relay, cluster->self.relay.address) == 0) {
        return done_if(room, false);
    }
    const char *problem = ls_succession_give(room, relay);
    ls_answer answer = problem ? ls_answer_failure(LS_COMMAND_WRONG_PHASE, "%s", problem) : (ls_answer){0};
    memcpy(answer.match_id, room->match->origin.id, sizeof answer.match_id);
    return answer;
}

static ls_answer carry_out(ls_room *room, const ls_command *command) {
    if (ls_quorum_holds(room)) {
        return ls_answer_failure(LS_COMMAND_TRY_LATER, "the match is changing hands, or may have");
    }
    switch (command->type) {
    case LS_COMMAND_START:
        return start(room);
    case LS_COMMAND_PAUSE:
        return pause_or_change_speed(room, LS_MATCH_PAUSE, 0);
    case LS_COMMAND_RESUME:
        return pause_or_change_speed(room, LS_MATCH_RESUME, 0);
    case LS_COMMAND_SPEED:
        return pause_or_change_speed(room, LS_MATCH_SPEED, command->speed);
    case LS_COMMAND_KICK:
        return kick(room, command);
    case LS_COMMAND_END:
        return end(room);
    case LS_COMMAND_MOVE:
        return move(room, command->relay);
    case LS_COMMAND_INPUT:
        return put_input(room, command);
    default:
        return ls_answer_failure(LS_COMMAND_INVALID, "there is no such command");
    }
}

ls_answer ls_shard_command(ls_shard *shard, ls_instant now, const ls_command *command) {
    ls_shard_set_time(shard, now);
    const char *name = command->room ? command->room : "";
    ls_room *latest = ls_directory_latest(shard, name);
    ls_room *room = command->match_id ? ls_directory_by_id(shard, command->match_id) : latest;
    if (room && strcmp(room->match->origin.room, name) == 0) {
        return carry_out(room, command);
    }
    if (latest) {
        return ls_answer_failure(LS_COMMAND_NO_MATCH, "the room holds another match than the one named");
    }
    return ls_settings_find_room(shard->settings, name)
               ? ls_answer_failure(LS_COMMAND_NO_MATCH, "the room is empty")
               : ls_answer_unknown_room();
}

/* ---- The whole shard ---- */

void ls_shard_reconfigure(ls_shard *shard, const ls_relay_settings *settings, const ls_secrets *secrets) {
    shard->settings = settings;
    shard->secrets = secrets;
}

void ls_shard_drain(ls_shard *shard, ls_instant now) {
    ls_shard_set_time(shard, now);
    shard->is_draining = true;
    if (shard->cluster) {
        shard->cluster->drain_since_ns = shard->now.ns;
        shard->cluster->survey_ns = 0; /* so that no more matches are sent here */
        shard->cluster->has_news = true;
    }
    /* Backwards, since a lobby that closes leaves the directory. */
    for (size_t left = shard->rooms.count; left > 0; left--) {
        ls_room *room = ls_directory_at(shard, left - 1);
        bool may_move = shard->cluster && room->log.copy.state.size > 0;
        if (room->ownership.state == LS_HEIR) {
            ls_succession_lose(room);
        } else if (ls_room_is_closed_by_drain(room) && !may_move && room->ownership.state != LS_TAKING) {
            ls_phases_close(room, LOCKSTEP_REASON_DRAINING);
        }
    }
}

static bool is_finished(const ls_room *room) {
    LS_EACH_MEMBER(room, member) {
        if (member->connected && !ls_cursor_has_all(member)) {
            return false;
        }
    }
    return !ls_room_is_waiting(room);
}

bool ls_shard_is_drained(const ls_shard *shard) {
    if (!shard->is_draining || shard->rooms.count > 0 || !ls_list_empty(&shard->held_closes)) {
        return false;
    }
    /* The newest are the likeliest to be unfinished. */
    for (ls_list *node = shard->ended.previous; node != &shard->ended; node = node->previous) {
        if (!is_finished(LS_OWNER(node, ls_room, in_ended))) {
            return false;
        }
    }
    return true;
}

#include "match/apply.h"

#include <stdlib.h>
#include <string.h>

#include "match/log_rules.h"

const char ls_out_of_memory[] = "out of memory";

/* ---- The log ---- */

static const char *apply_start(ls_match *match, const ls_pb_start *start) {
    LS_INVARIANT(match->phase == LS_LOBBY && start->n_players == match->player_count);
    if (!ls_record_encode(&match->start, LS_RECORD(START), &start->base)) {
        return ls_out_of_memory;
    }
    for (uint32_t i = 0; i < match->settings.players; i++) {
        ls_seat *seat = &match->seats[i];
        seat->logged_member = seat->occupant ? seat->occupant->number : 0;
        seat->logged_connected = seat->occupant != NULL;
    }
    uint32_t min_players = match->settings.min_players ? match->settings.min_players : match->player_count;
    match->lobby.quorum = ls_match_has_queue(match) ? (uint32_t)ls_min(min_players, match->player_count) : 0;
    match->phase = LS_RUNNING;
    match->is_compressed = start->compressed;
    match->is_unconfirmed = false;
    match->version++;
    return NULL;
}

static const char *apply_seat_event(ls_seat *seat, lockstep_frame_event_type type) {
    if (type == LOCKSTEP_FRAME_JOINED) {
        LS_INVARIANT(seat->occupant && !seat->logged_member);
        seat->logged_member = seat->occupant->number;
    } else if (type == LOCKSTEP_FRAME_LEFT || type == LOCKSTEP_FRAME_KICKED) {
        LS_INVARIANT(seat->logged_member);
        seat->logged_member = 0;
    }
    seat->was_kicked = false;
    seat->logged_connected = type != LOCKSTEP_FRAME_DISCONNECTED;
    return NULL;
}

static const char *apply_event(ls_match *match, const ls_pb_event *event) {
    lockstep_frame_event_type type = (lockstep_frame_event_type)event->type;
    bool is_of_player = event->seat < match->settings.players;
    if (type == LOCKSTEP_FRAME_RESUMED) {
        match->paused = false;
    } else if (type == LOCKSTEP_FRAME_SPEED) {
        LS_INVARIANT(ls_speed_valid(event->value));
        match->speed = event->value;
    } else if (type == LOCKSTEP_FRAME_PAUSED) {
        match->paused = true;
        match->paused_by = event->seat;
        match->seats[ls_seat_index(match, event->seat)].pauses_used += is_of_player;
    } else {
        LS_INVARIANT(is_of_player);
        return apply_seat_event(&match->seats[event->seat], type);
    }
    return NULL;
}

static const char *apply_frame(ls_match *match, const ls_pb_frame *frame) {
    LS_INVARIANT(match->phase == LS_RUNNING && frame->n_sizes == frame->seats.len);
    size_t server_inputs = 0;
    for (size_t i = 0; i < frame->seats.len; i++) {
        uint8_t seat = frame->seats.data[i];
        LS_INVARIANT(seat < match->settings.players || seat == LOCKSTEP_SEAT_SERVER);
        server_inputs += seat == LOCKSTEP_SEAT_SERVER;
    }
    LS_INVARIANT(server_inputs <= ls_server_inputs_waiting(&match->server_inputs));
    for (size_t i = 0; i < frame->seats.len; i++) {
        uint8_t seat = frame->seats.data[i];
        if (seat != LOCKSTEP_SEAT_SERVER) {
            match->seats[seat].inputs_sealed++;
            ls_budget_spend(&match->seats[seat].input_budget, ls_match_bytes_earned(match), frame->sizes[i]);
        }
    }
    ls_server_inputs_seal(&match->server_inputs, server_inputs);
    match->frames++;
    match->played_ps += ls_match_period_ps(match); /* before the events, which take effect after the frame */
    memset(match->pending, 0, sizeof match->pending);
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < frame->n_events; i++) {
        problem = apply_event(match, frame->events[i]);
    }
    match->version += frame->n_events > 0;
    return problem;
}

static const char *apply_end(ls_match *match, const ls_pb_end *end) {
    LS_INVARIANT(match->phase == LS_RUNNING && end->frames == match->frames);
    match->phase = LS_ENDED;
    match->is_unconfirmed = false;
    match->cause = (lockstep_end_cause)end->cause;
    match->outcome = (lockstep_outcome)end->outcome;
    match->version++;
    return NULL;
}

static const char *apply_log(ls_match *match, ls_record_kind kind, const void *message) {
    if (kind == LS_RECORD(FRAME)) {
        return apply_frame(match, message);
    }
    if (kind == LS_RECORD(DESYNC)) {
        LS_INVARIANT(match->phase == LS_RUNNING);
        match->version++;
        return NULL;
    }
    LS_INVARIANT(kind == LS_RECORD(START) || kind == LS_RECORD(END));
    return kind == LS_RECORD(START) ? apply_start(match, message) : apply_end(match, message);
}

/* ---- Pause and speed ----
 *
 * A frame carries only the net change, so a resume cancels a pending pause. A member's request may be lost in
 * a restart, but the server's must not be. The server therefore takes over a member's equal request. */

static void apply_pause(ls_match *match, uint32_t seat) {
    match->version += seat == LOCKSTEP_SEAT_SERVER &&
                      !(ls_match_will_be_paused(match) && ls_match_pauser(match) == LOCKSTEP_SEAT_SERVER);
    if (match->paused) {
        match->paused_by = seat;
    } else {
        match->pending[LS_PENDING_PAUSE] = (ls_pending_event){LOCKSTEP_FRAME_PAUSED, seat, 0};
    }
}

static void apply_resume(ls_match *match, uint32_t seat) {
    ls_pending_event *resume = &match->pending[LS_PENDING_RESUME];
    bool takes_over = seat == LOCKSTEP_SEAT_SERVER && resume->type && resume->seat != seat;
    match->version += takes_over || (seat == LOCKSTEP_SEAT_SERVER && ls_match_will_be_paused(match));
    match->pending[LS_PENDING_PAUSE] = (ls_pending_event){0};
    if (match->paused || takes_over) {
        match->paused = false;
        *resume = (ls_pending_event){LOCKSTEP_FRAME_RESUMED, seat, 0};
    }
}

static void apply_speed(ls_match *match, uint32_t seat, uint32_t speed) {
    ls_pending_event *pending = &match->pending[LS_PENDING_SPEED];
    match->version += seat == LOCKSTEP_SEAT_SERVER &&
                      (speed != ls_match_next_speed(match) || (pending->type && pending->seat != seat));
    *pending =
        speed != match->speed ? (ls_pending_event){LOCKSTEP_FRAME_SPEED, seat, speed} : (ls_pending_event){0};
}

static const char *apply_request(ls_match *match, const ls_match_record *record) {
    LS_INVARIANT(match->phase == LS_RUNNING);
    if (record->type == LS_MATCH_PAUSE) {
        apply_pause(match, record->seat);
    } else if (record->type == LS_MATCH_RESUME) {
        apply_resume(match, record->seat);
    } else {
        LS_INVARIANT(ls_speed_valid(record->speed));
        apply_speed(match, record->seat, record->speed);
    }
    return NULL;
}

/* ---- Seats ---- */

/* The new host is the connected player who joined first. If none is connected, it is the first of the rest.
 */
static void appoint_host(ls_match *match) {
    if (!match->lobby.is_hosted || ls_match_host(match)) {
        return;
    }
    const ls_participant *best = NULL;
    for (uint32_t i = 0; i < match->settings.players; i++) {
        const ls_participant *each = match->seats[i].occupant;
        if (each && (!best || (each->is_present == best->is_present ? each->number < best->number
                                                                    : each->is_present))) {
            best = each;
        }
    }
    match->lobby.host = best ? best->number : 0;
}

static const char *apply_join(ls_match *match, const ls_participant *newcomer) {
    ls_seat *seat = &match->seats[ls_seat_index(match, newcomer->seat)];
    bool is_player = newcomer->seat != LOCKSTEP_SEAT_REFEREE;
    LS_INVARIANT(ls_match_has_seat(match, newcomer->seat) && !seat->occupant && newcomer->number);
    LS_INVARIANT(newcomer->role == (is_player ? LS_ROLE(PLAYER) : LS_ROLE(REFEREE)));
    seat->occupant = malloc(sizeof *seat->occupant);
    if (!seat->occupant) {
        return ls_out_of_memory;
    }
    *seat->occupant = *newcomer;
    match->player_count += is_player;
    match->last_member = newcomer->number;
    appoint_host(match);
    match->version++;
    return NULL;
}

static void apply_leave(ls_match *match, ls_seat *seat, bool is_kicked) {
    if (is_kicked) {
        seat->was_kicked |= seat->logged_member == seat->occupant->number;
        seat->has_result = false;
    }
    match->player_count -= seat->occupant->role == LS_ROLE(PLAYER);
    free(seat->occupant);
    seat->occupant = NULL;
    appoint_host(match);
    seat->standing = LS_IN_STEP;
    match->version++;
}

static const char *apply_result(ls_match *match, ls_seat *seat, ls_bytes result) {
    if (match->phase != LS_RUNNING || seat->has_result) {
        return NULL;
    }
    ls_buffer_clear(&seat->result);
    seat->has_result = ls_buffer_append(&seat->result, result.data, result.size);
    match->version += seat->has_result;
    return seat->has_result ? NULL : ls_out_of_memory;
}

static void apply_standing(ls_match *match, ls_seat *seat, ls_standing standing, uint32_t differing_frame) {
    if (seat->standing == LS_IN_STEP && standing != LS_IN_STEP) {
        seat->first_differing_frame = differing_frame;
    }
    seat->last_differing_frame = (uint32_t)ls_max(seat->last_differing_frame, differing_frame);
    match->version += standing != seat->standing;
    seat->standing = standing;
}

void ls_participant_apply(ls_participant *participant, ls_phase phase, const ls_match_record *record) {
    if (record->type == LS_MATCH_CLAIM) {
        participant->instance_hash = record->claim.instance_hash;
        ls_label_copy(participant->platform, record->claim.platform);
    } else if (record->type == LS_MATCH_PRESENCE) {
        participant->disconnects += participant->is_present && !record->is_present && phase == LS_RUNNING;
        participant->is_present = record->is_present;
    }
}

static const char *apply_to_seat(ls_match *match, const ls_match_record *record) {
    ls_seat *seat = &match->seats[ls_seat_index(match, record->seat)];
    ls_participant *occupant = seat->occupant;
    LS_INVARIANT(occupant && occupant->seat == record->seat);
    switch (record->type) {
    case LS_MATCH_RESULT:
        return apply_result(match, seat, record->result);
    case LS_MATCH_CHOICE:
        LS_INVARIANT(seat->logged_member != occupant->number);
        LS_INVARIANT(record->choice.data.size <= LOCKSTEP_CHOICE_MAX);
        occupant->team = record->choice.team;
        occupant->choice_size = record->choice.data.size;
        memcpy(occupant->choice, record->choice.data.data, occupant->choice_size);
        break;
    case LS_MATCH_STANDING:
        apply_standing(match, seat, record->standing.value, record->standing.differing_frame);
        break;
    case LS_MATCH_LEAVE:
        apply_leave(match, seat, record->is_kicked);
        break;
    default:
        match->version +=
            record->type == LS_MATCH_CLAIM && record->claim.instance_hash != occupant->instance_hash;
        ls_participant_apply(occupant, match->phase, record);
    }
    return NULL;
}

/* ---- The whole match ---- */

static const char *apply_ban(ls_match *match, const ls_ban *ban) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        ls_ban *known = &LS_ITEMS(&match->bans, ls_ban)[i];
        if (known->number == ban->number) {
            *known = *ban;
            return NULL;
        }
    }
    if (!ls_buffer_append(&match->bans, ban, sizeof *ban)) {
        return ls_out_of_memory;
    }
    if (LS_ITEM_COUNT(&match->bans, ls_ban) > LS_BANS_MAX) {
        ls_buffer_consume(&match->bans, sizeof *ban);
    }
    match->version++;
    return NULL;
}

static const char *apply_server_input(ls_match *match, const ls_server_input *input) {
    LS_INVARIANT(ls_server_inputs_can_take(&match->server_inputs, input->data.size));
    LS_INVARIANT(ls_label_valid(input->key, strlen(input->key)));
    if (!ls_server_inputs_add(&match->server_inputs, input)) {
        return ls_out_of_memory;
    }
    match->version++;
    return NULL;
}

const char *ls_match_apply(ls_match *match, const ls_match_record *record) {
    switch (record->type) {
    case LS_MATCH_LOG:
        return apply_log(match, record->log.kind, record->log.message);
    case LS_MATCH_BAN:
        return apply_ban(match, record->ban);
    case LS_MATCH_SERVER_INPUT:
        return apply_server_input(match, record->server_input);
    case LS_MATCH_PAUSE:
    case LS_MATCH_RESUME:
    case LS_MATCH_SPEED:
        return apply_request(match, record);
    case LS_MATCH_JOIN:
        return apply_join(match, record->newcomer);
    case LS_MATCH_TOKEN_USED:
        match->latest_issue_s = ls_max(match->latest_issue_s, record->token.issued_s);
        match->latest_expiry_s = ls_max(match->latest_expiry_s, record->token.expires_s);
        return NULL;
    case LS_MATCH_GAME_VERSION:
        LS_INVARIANT(match->last_member == 0);
        ls_label_copy(match->game_version, record->game_version);
        return NULL;
    case LS_MATCH_LOBBY:
        match->lobby = *record->lobby;
        appoint_host(match);
        break;
    case LS_MATCH_METADATA:
        LS_INVARIANT(match->phase == LS_LOBBY && strlen(record->metadata) <= LOCKSTEP_LOBBY_METADATA_MAX);
        memcpy(match->settings.metadata, record->metadata, strlen(record->metadata) + 1);
        match->lobby.revision++;
        break;
    case LS_MATCH_EVIDENCE_ASKED:
        match->was_evidence_asked = true;
        break;
    case LS_MATCH_CLOSE_LOBBY:
        LS_INVARIANT(match->phase == LS_LOBBY);
        match->phase = LS_ENDED;
        match->is_unconfirmed = false;
        break;
    case LS_MATCH_CRASHED:
    case LS_MATCH_CONFIRMED:
        match->is_unconfirmed = record->type == LS_MATCH_CRASHED && match->phase != LS_ENDED;
        break;
    case LS_MATCH_INTERRUPTED:
        match->was_interrupted = true;
        break;
    default:
        return apply_to_seat(match, record);
    }
    match->version++;
    return NULL;
}

const char *ls_match_apply_log(ls_match *match, ls_record_kind kind, const ProtobufCMessage *message) {
    return ls_match_apply(match, &(ls_match_record){.type = LS_MATCH_LOG, .log = {kind, message}});
}

#include "log/recovery.h"

#include <stdio.h>
#include <string.h>

#include "log/checkpoint.h"
#include "log/saved_settings.h"
#include "match/apply.h"
#include "match/frame.h"

#define DAMAGED LS_RESTORE_DAMAGED
#define NO_MEMORY LS_RESTORE_NO_MEMORY

static ls_restore_result result_of(const char *problem) {
    return !problem ? LS_RESTORED : problem == ls_out_of_memory ? NO_MEMORY : DAMAGED;
}

static ls_restore_result apply(ls_match *match, ls_match_record record) {
    return result_of(ls_match_apply(match, &record));
}

static bool next_record(ls_bytes *rest, ls_record_kind kind, ls_bytes *body) {
    ls_bytes records;
    ls_record record;
    if (ls_block_next(rest, &records) != LS_PARSED || !ls_record_next(&records, &record) ||
        record.kind != kind) {
        return false;
    }
    *body = record.body;
    return true;
}

/* ---- The origin ---- */

static ls_restore_result read_roster(ls_match *match, const ls_pb_origin *origin) {
    if (origin->order_digest.len != LS_REQUEST_DIGEST_SIZE || origin->n_roster > match->settings.players) {
        return DAMAGED;
    }
    ls_match_roster *roster = match->origin.roster = ls_match_roster_create(origin->n_roster);
    if (!roster) {
        return NO_MEMORY;
    }
    memcpy(roster->request_digest, origin->order_digest.data, sizeof roster->request_digest);
    ls_label_copy(match->settings.game_version, origin->game_version);
    for (size_t i = 0; i < origin->n_roster; i++) {
        const ls_pb_player *saved = origin->roster[i];
        ls_reservation *kept = &roster->reservations[i];
        *kept = (ls_reservation){.seat = saved->seat, .team = saved->team, .data_size = saved->data.len};
        ls_label_copy(kept->player, saved->name);
        memcpy(kept->data, ls_bytes_of(saved->data).data, ls_min(saved->data.len, sizeof kept->data));
    }
    return result_of(ls_match_roster_problem(roster->reservations, roster->count, match->settings.players));
}

ls_restore_result ls_recover_origin(ls_recovery *recovery) {
    ls_bytes file = recovery->saved->state;
    ls_file_verdict verdict = ls_file_check(file, LS_FILE_STATE);
    if (verdict != LS_FILE_READABLE) {
        return verdict == LS_FILE_NEWER ? LS_RESTORE_NEWER : DAMAGED;
    }
    ls_bytes body;
    recovery->rest = (ls_bytes){file.data + LS_FILE_HEADER_SIZE, file.size - LS_FILE_HEADER_SIZE};
    if (!next_record(&recovery->rest, LS_NOTE(ORIGIN), &body)) {
        return DAMAGED;
    }
    if (!ls_arena_reset_for_record(recovery->arena, body.size)) {
        return NO_MEMORY;
    }
    const ls_pb_origin *saved = LS_DECODE(origin, recovery->arena, body);
    ls_room_settings settings = ls_room_defaults();
    ls_match_origin origin = {0};
    if (!saved || saved->match_id.len != sizeof origin.id ||
        !ls_settings_load(&settings, saved->settings, saved->n_settings) ||
        !ls_label_copy(origin.room, saved->room) || !origin.room[0] ||
        !ls_label_copy(settings.name, saved->settings_name) ||
        !ls_label_valid(saved->game_version, strlen(saved->game_version)) ||
        !ls_label_copy(settings.queue, saved->queue) ||
        strlen(saved->code) != (settings.queue[0] ? LS_CODE_LENGTH : 0)) {
        return DAMAGED;
    }
    memcpy(origin.code, saved->code, strlen(saved->code));
    snprintf(origin.attributes, sizeof origin.attributes, "%s", saved->attributes);
    snprintf(settings.metadata, sizeof settings.metadata, "%s", saved->metadata);
    memcpy(origin.id, saved->match_id.data, sizeof origin.id);
    origin.seed = saved->seed;
    origin.token_floor_s = saved->token_floor_s;
    origin.created_unix_ns = saved->created_unix_ns;
    recovery->match = ls_match_create(&settings, &origin, saved->game_version);
    if (!recovery->match) {
        return NO_MEMORY;
    }
    return saved->order_digest.len > 0 ? read_roster(recovery->match, saved) : LS_RESTORED;
}

/* ---- What each checkpoint adds to the earlier ones ---- */

static ls_restore_result add_input(ls_match *match, const ls_pb_server_input *saved) {
    ls_server_input input = {saved->client_frame, ls_bytes_of(saved->data), saved->key};
    return apply(match, (ls_match_record){.type = LS_MATCH_SERVER_INPUT, .server_input = &input});
}

static ls_restore_result add_inputs(ls_match *match, const ls_pb_checkpoint *checkpoint, bool is_first) {
    ls_server_inputs *inputs = &match->server_inputs;
    inputs->sealed = is_first ? checkpoint->server_inputs_sealed : inputs->sealed;
    if (!ls_server_inputs_seal(inputs, checkpoint->server_inputs_sealed - inputs->sealed) ||
        checkpoint->n_input_keys > (is_first ? LS_INPUT_KEYS_MAX : 0)) {
        return DAMAGED;
    }
    for (size_t i = 0; i < checkpoint->n_input_keys; i++) {
        const ls_pb_input_key *saved = checkpoint->input_keys[i];
        ls_input_key key = {.checksum = saved->checksum, .sequence = saved->sequence};
        if (!ls_label_copy(key.key, saved->key) || !key.key[0]) {
            return DAMAGED;
        }
        if (!ls_buffer_append(&inputs->keys, &key, sizeof key)) {
            return NO_MEMORY;
        }
    }
    ls_restore_result result = LS_RESTORED;
    for (size_t i = 0; !result && i < checkpoint->n_waiting_inputs; i++) {
        result = add_input(match, checkpoint->waiting_inputs[i]);
    }
    return result || !checkpoint->new_input ? result : add_input(match, checkpoint->new_input);
}

static ls_restore_result add_seek_points(ls_commit_log *log, const ls_pb_checkpoint *checkpoint) {
    for (size_t i = 0; i < checkpoint->n_marks; i++) {
        const ls_pb_seek_point *saved = checkpoint->marks[i];
        ls_seek_point point = {saved->log_offset, saved->replay_offset, saved->checksum, 0};
        ls_seek_point last = *ls_commit_log_seek(log, UINT64_MAX);
        if (point.replay_offset < last.replay_offset) {
            return DAMAGED;
        }
        if (point.log_offset > last.log_offset && !ls_buffer_append(&log->seek_index, &point, sizeof point)) {
            return NO_MEMORY;
        }
    }
    return LS_RESTORED;
}

static void add_delay_step(const ls_recovery *recovery, ls_delay *delay, ls_log_position position,
                           uint64_t unix_ms) {
    /* A millisecond for the rounding, and the deadline for the time that the commit may have taken. */
    uint64_t shown_ns = (unix_ms + 1) * LS_MS + recovery->write_deadline_ns;
    ls_delay_add(delay, recovery->now.ns, position, ls_excess(recovery->now.unix_ns, shown_ns));
    ls_delay_release(delay, recovery->now.ns);
}

static ls_restore_result add_checkpoint(const ls_recovery *recovery, ls_commit_log *log,
                                        const ls_pb_checkpoint *checkpoint, bool is_first) {
    ls_match *match = recovery->match;
    if (!ls_match_has_started(match) &&
        !ls_buffer_append(&match->start, checkpoint->start.data, checkpoint->start.len)) {
        return NO_MEMORY;
    }
    for (size_t i = 0; i < checkpoint->n_delay_steps; i++) {
        const ls_pb_delay_step *step = checkpoint->delay_steps[i];
        add_delay_step(recovery, &log->delay, (ls_log_position){step->log_offset, step->frames},
                       step->unix_ms);
    }
    add_delay_step(recovery, &log->delay, (ls_log_position){checkpoint->here->log_offset, checkpoint->frames},
                   checkpoint->unix_ms);
    ls_restore_result result = add_seek_points(log, checkpoint);
    return result ? result : add_inputs(match, checkpoint, is_first);
}

/* Every frame takes a byte of the log, every input two bits, and every byte of the log one of the replay.
 * Counts that pass this check are therefore too small to overflow as the match goes on. */
static bool fits_in_its_replay(const ls_pb_checkpoint *checkpoint) {
    const ls_pb_seek_point *here = checkpoint->here;
    uint64_t replay_end = ls_max(here->replay_offset, LS_FILE_HEADER_SIZE); /* a lobby has no file yet */
    bool fits = here->log_offset <= here->replay_offset && checkpoint->frames <= here->log_offset &&
                checkpoint->server_inputs_sealed / 4 <= here->log_offset;
    for (size_t i = 0; i < checkpoint->n_marks; i++) {
        const ls_pb_seek_point *point = checkpoint->marks[i];
        fits = fits && point->log_offset <= here->log_offset && point->replay_offset <= replay_end;
    }
    for (size_t i = 0; i < checkpoint->n_seats; i++) {
        fits = fits && checkpoint->seats[i]->inputs_sealed / 4 <= here->log_offset;
    }
    for (size_t i = 0; i < checkpoint->n_delay_steps; i++) {
        fits = fits && checkpoint->delay_steps[i]->log_offset <= here->log_offset;
    }
    return fits;
}

static ls_restore_result decode_checkpoint(ls_arena *arena, ls_bytes body,
                                           const ls_pb_checkpoint **checkpoint) {
    if (!ls_arena_reset_for_record(arena, body.size)) {
        return NO_MEMORY;
    }
    *checkpoint = LS_DECODE(checkpoint, arena, body);
    return *checkpoint && (*checkpoint)->here && fits_in_its_replay(*checkpoint) ? LS_RESTORED : DAMAGED;
}

/* Adds the checkpoints, and gives the last one's bytes. */
static ls_restore_result add_checkpoints(ls_recovery *recovery, ls_commit_log *log, ls_bytes *last) {
    ls_bytes rest = recovery->rest;
    ls_bytes body;
    while (next_record(&rest, LS_NOTE(CHECKPOINT), &body)) {
        const ls_pb_checkpoint *checkpoint = NULL;
        ls_restore_result result = decode_checkpoint(recovery->arena, body, &checkpoint);
        /* 0.1.0 wrote a checkpoint before the replay's block, and could crash in between. Such a checkpoint
         * is skipped. If members did see the block, their claims will show that they are ahead of the log. */
        if (!result && checkpoint->here->replay_offset > recovery->saved->replay.size && rest.size == 0 &&
            ls_match_has_started(recovery->match) && recovery->saved->shutdown == LS_SHUTDOWN_CRASH) {
            break;
        }
        result = result ? result : add_checkpoint(recovery, log, checkpoint, last->size == 0);
        if (result) {
            return result;
        }
        *last = body;
        recovery->rest = rest;
    }
    bool is_torn_at_most = ls_block_next(&recovery->rest, &body) != LS_MALFORMED;
    bool is_excused = recovery->saved->shutdown == LS_SHUTDOWN_POWER_CUT;
    return last->size > 0 && (is_torn_at_most || is_excused) ? LS_RESTORED : DAMAGED;
}

/* ---- The last checkpoint ---- */

static ls_restore_result load_member(ls_match *match, const ls_pb_saved_member *saved) {
    const ls_pb_player *player = saved->player;
    ls_participant member = {.number = saved->number,
                             .role = saved->role,
                             .has_token = saved->has_token,
                             .disconnects = saved->disconnects,
                             .instance_hash = saved->instance_hash,
                             .person = saved->person};
    if (!player || !ls_label_copy(member.name, player->name) || player->data.len > sizeof member.data ||
        player->choice.len > sizeof member.choice) {
        return DAMAGED;
    }
    const ls_seat *seat = ls_match_seat(match, player->seat);
    member.is_present = seat->logged_connected || seat->logged_member != member.number;
    member.seat = player->seat;
    member.team = player->team;
    member.data_size = player->data.len;
    member.choice_size = player->choice.len;
    memcpy(member.data, ls_bytes_of(player->data).data, member.data_size);
    memcpy(member.choice, ls_bytes_of(player->choice).data, member.choice_size);
    ls_label_copy(member.platform, saved->platform);
    return apply(match, (ls_match_record){.type = LS_MATCH_JOIN, .newcomer = &member});
}

static ls_restore_result load_seat(ls_seat *seat, const ls_pb_saved_seat *saved) {
    seat->inputs_sealed = saved->inputs_sealed;
    seat->input_budget.earned_at_ns = saved->input_budget;
    seat->logged_member = saved->logged_member;
    seat->logged_connected = saved->logged_connected;
    seat->was_kicked = saved->was_kicked;
    seat->pauses_used = saved->pauses_used;
    seat->has_result = saved->has_result;
    seat->standing = (ls_standing)ls_min(saved->standing, LS_DIVERGED);
    seat->first_differing_frame = seat->last_differing_frame = saved->parted_frame;
    return ls_buffer_append(&seat->result, saved->result.data, saved->result.len) ? LS_RESTORED : NO_MEMORY;
}

static ls_restore_result load_ban(ls_match *match, const ls_pb_ban *saved) {
    ls_ban ban = {.number = saved->number, .person = saved->person};
    ls_label_copy(ban.name, saved->name);
    return apply(match, (ls_match_record){.type = LS_MATCH_BAN, .ban = &ban});
}

static ls_restore_result load_lobby(ls_match *match, const ls_pb_saved_lobby *saved) {
    if (!saved || !ls_match_has_queue(match)) {
        return saved || ls_match_has_queue(match) ? DAMAGED : LS_RESTORED;
    }
    ls_lobby lobby = {.revision = saved->revision,
                      .host = saved->host,
                      .quorum = saved->quorum,
                      .is_hosted = saved->is_hosted,
                      .is_private = saved->is_private,
                      .is_locked = saved->is_locked,
                      .has_friends = saved->has_friends};
    ls_restore_result result =
        apply(match, (ls_match_record){.type = LS_MATCH_METADATA, .metadata = saved->metadata});
    return result ? result : apply(match, (ls_match_record){.type = LS_MATCH_LOBBY, .lobby = &lobby});
}

static ls_restore_result load_pending_event(ls_match *match, const ls_pb_event *event) {
    uint32_t type = (uint32_t)event->type;
    if (type < LOCKSTEP_FRAME_PAUSED || type > LOCKSTEP_FRAME_SPEED) {
        return DAMAGED;
    }
    ls_match_record record = {.seat = LOCKSTEP_SEAT_SERVER, .speed = event->value};
    record.type = type == LOCKSTEP_FRAME_PAUSED    ? LS_MATCH_PAUSE
                  : type == LOCKSTEP_FRAME_RESUMED ? LS_MATCH_RESUME
                                                   : LS_MATCH_SPEED;
    return match->phase == LS_RUNNING ? apply(match, record) : LS_RESTORED;
}

static void load_scalars(ls_match *match, const ls_pb_checkpoint *checkpoint) {
    match->phase = (ls_phase)checkpoint->phase;
    match->is_compressed = checkpoint->compressed;
    match->frames = checkpoint->frames;
    match->played_ps = checkpoint->played_ps;
    match->speed = checkpoint->speed;
    match->paused = checkpoint->paused;
    match->paused_by = checkpoint->paused_by;
    match->cause = (lockstep_end_cause)checkpoint->cause;
    match->outcome = (lockstep_outcome)checkpoint->outcome;
    match->last_member = checkpoint->last_member;
    match->was_interrupted = checkpoint->interrupted;
    match->is_unconfirmed = checkpoint->unconfirmed;
    match->was_evidence_asked = checkpoint->has_evidence;
    match->latest_expiry_s = checkpoint->latest_expiry_s;
    match->latest_issue_s = checkpoint->latest_issue_s;
}

static ls_restore_result load_match(ls_match *match, const ls_pb_checkpoint *checkpoint) {
    if (checkpoint->n_seats != match->settings.players + 1 ||
        (match->origin.roster && !ls_label_copy(match->game_version, checkpoint->game_version))) {
        return DAMAGED;
    }
    ls_restore_result result = LS_RESTORED;
    for (size_t i = 0; !result && i < checkpoint->n_seats; i++) {
        result = load_seat(&match->seats[i], checkpoint->seats[i]);
    }
    for (size_t i = 0; !result && i < checkpoint->n_members; i++) {
        result = load_member(match, checkpoint->members[i]);
    }
    for (size_t i = 0; !result && i < checkpoint->n_barred; i++) {
        result = load_ban(match, checkpoint->barred[i]);
    }
    result = result ? result : load_lobby(match, checkpoint->lobby);
    load_scalars(match, checkpoint);
    for (size_t i = 0; !result && i < checkpoint->n_due_events; i++) {
        result = load_pending_event(match, checkpoint->due_events[i]);
    }
    return result ? result : result_of(ls_match_check(match));
}

static ls_restore_result load_log(ls_commit_log *log, const ls_pb_seek_point *here) {
    if (here->log_offset < ls_commit_log_seek(log, UINT64_MAX)->log_offset) {
        return DAMAGED;
    }
    log->replay_size = here->replay_offset;
    log->checksum = here->checksum;
    log->tail.start = log->tail.end = here->log_offset;
    if (!ls_commit_log_add_seek_point(log, 1)) {
        return NO_MEMORY;
    }
    log->tail_point = LS_ITEM_COUNT(&log->seek_index, ls_seek_point) - 1;
    return LS_RESTORED;
}

/* ---- The frames after it ---- */

/* Anything but a frame of inputs would have come with a checkpoint of its own. */
static ls_restore_result apply_frame(const ls_recovery *recovery, ls_commit_log *log,
                                     ls_decompressor *decompressor, const ls_record *record) {
    ls_pb_frame frame;
    lockstep_reason failure = ls_frame_decode(recovery->arena, decompressor, record->body, &frame);
    if (failure || record->kind != LS_RECORD(FRAME) || frame.n_events > 0) {
        return failure == LOCKSTEP_REASON_OUT_OF_MEMORY ? NO_MEMORY : DAMAGED;
    }
    ls_restore_result result = result_of(ls_match_apply_log(recovery->match, LS_RECORD(FRAME), &frame.base));
    if (result) {
        return result;
    }
    bool has_memory = ls_input_history_follow(&decompressor->history, &frame) &&
                      ls_commit_log_append(log, ls_record_bytes(record), recovery->match->frames);
    return has_memory ? LS_RESTORED : NO_MEMORY;
}

static ls_restore_result apply_later_frames(const ls_recovery *recovery, ls_commit_log *log,
                                            ls_decompressor *decompressor) {
    ls_bytes replay = recovery->saved->replay;
    if (log->replay_size == 0) {
        return LS_RESTORED; /* a lobby: whatever the replay holds is a start that nobody saw */
    }
    /* The replay was deleted or cut, or could not be written. Going on without those frames would be a fork.
     */
    if (log->replay_size > replay.size) {
        return recovery->match->phase == LS_RUNNING
                   ? apply(recovery->match, (ls_match_record){.type = LS_MATCH_INTERRUPTED})
                   : LS_RESTORED;
    }
    ls_bytes rest = {replay.data + log->replay_size, replay.size - (size_t)log->replay_size};
    ls_bytes records;
    ls_record record;
    ls_parse_result parsed = LS_PARSED;
    while ((parsed = ls_block_next(&rest, &records)) == LS_PARSED) {
        while (ls_record_next(&records, &record)) {
            ls_restore_result result = record.kind < LS_FIRST_NOTE_KIND
                                           ? apply_frame(recovery, log, decompressor, &record)
                                           : LS_RESTORED;
            if (result) {
                return result;
            }
        }
        log->replay_size = replay.size - rest.size;
        if (!ls_commit_log_add_seek_point(log, LS_SEEK_SPACING)) {
            return NO_MEMORY;
        }
    }
    /* A crash only ever tears the end. Damage elsewhere may hide frames that members saw. */
    return parsed == LS_INCOMPLETE || recovery->saved->shutdown == LS_SHUTDOWN_POWER_CUT ? LS_RESTORED
                                                                                         : DAMAGED;
}

ls_restore_result ls_recover(ls_recovery *recovery, ls_commit_log *log) {
    const ls_pb_checkpoint *checkpoint = NULL;
    ls_bytes last = {0};
    log->is_recorded = false; /* the frames that are read back must not go to the replay again */
    ls_restore_result result = add_checkpoints(recovery, log, &last);
    result = result ? result : decode_checkpoint(recovery->arena, last, &checkpoint);
    result = result ? result : load_match(recovery->match, checkpoint);
    result = result ? result : load_log(log, checkpoint->here);
    if (result) {
        return result;
    }
    log->copy.epoch = ls_max(log->copy.epoch, checkpoint->epoch);
    ls_frame_index_add(&log->frame_index, recovery->match->frames, log->tail.end);
    ls_decompressor decompressor = {0};
    result = apply_later_frames(recovery, log, &decompressor);
    ls_decompressor_free(&decompressor);

    snprintf(log->name, sizeof log->name, "%s", recovery->saved->name);
    log->is_recorded = log->has_state_file = log->has_stale_bytes = true;
    log->state_file.has_end = recovery->match->phase == LS_ENDED;
    log->copy.replay_start = log->replay_size;
    log->restored_offset = log->submitted_offset = log->tail.end;
    log->committed = (ls_log_position){log->tail.end, recovery->match->frames};
    ls_delay_add(&log->delay, recovery->now.ns, log->committed, 0);
    return result;
}

#include "relay/checkpoint.h"

#include "relay/match.h"
#include "relay/member.h"
#include "relay/saved_settings.h"

#define MARKS_MAX 32 /* in one checkpoint; more wait for the next */
#define PLACES_MAX (LOCKSTEP_SEATS_MAX + 1)

/* What a Checkpoint points to. */
typedef struct parts {
    ls_pb_mark here;
    ls_pb_mark marks[MARKS_MAX];
    ls_pb_mark *mark_list[MARKS_MAX];
    ls_pb_player players[PLACES_MAX];
    ls_pb_saved_member members[PLACES_MAX];
    ls_pb_saved_member *member_list[PLACES_MAX];
    ls_pb_saved_seat seats[PLACES_MAX];
    ls_pb_saved_seat *seat_list[PLACES_MAX];
    ls_pb_barred barred[LS_BARRED_MAX];
    ls_pb_barred *barred_list[LS_BARRED_MAX];
    ls_pb_server_input new_input;
    ls_pb_event events[3];
    ls_pb_event *event_list[3];
} parts;

static bool append_block(ls_match *match, ls_buffer *out, ls_record_kind kind,
                         const ProtobufCMessage *message) {
    ls_buffer *record = &match->relay->record;
    ls_buffer_clear(record);
    return ls_record_encode(record, kind, message) &&
           ls_block_append(out, (ls_bytes){record->data, record->size});
}

static ls_pb_player reservation_message(const ls_reservation *kept) {
    ls_pb_player player = LS_PB_INIT(PLAYER);
    player.seat = kept->seat;
    player.name = ls_pb_text(kept->player);
    player.team = kept->team;
    player.data = ls_pb_bytes(kept->data, kept->data_size);
    return player;
}

static bool write_origin(ls_match *match, ls_buffer *out) {
    uint64_t settings[LS_SAVED_SETTINGS_MAX];
    ls_pb_player roster[LOCKSTEP_SEATS_MAX];
    ls_pb_player *roster_list[LOCKSTEP_SEATS_MAX];
    ls_pb_origin origin = LS_PB_INIT(ORIGIN);
    origin.match_id = ls_pb_bytes(match->id, sizeof match->id);
    origin.seed = match->seed;
    origin.room = match->room;
    origin.game_version = match->game_version;
    origin.n_settings = ls_settings_save(&match->settings, settings);
    origin.settings = settings;
    origin.settings_name = match->settings.name;
    origin.metadata = match->settings.metadata;
    origin.token_floor_s = match->token_floor_s;
    origin.created_unix_ns = match->created_unix_ns;
    if (match->order) {
        origin.order_digest = ls_pb_bytes(match->order->digest, LS_ORDER_DIGEST_SIZE);
        origin.roster = roster_list;
        origin.n_roster = match->order->roster_count;
        for (size_t i = 0; i < origin.n_roster; i++) {
            roster[i] = reservation_message(&match->order->roster[i]);
            roster_list[i] = &roster[i];
        }
    }
    return ls_file_header_append(out, LS_FILE_STATE) &&
           append_block(match, out, LS_NOTE(ORIGIN), &origin.base);
}

static ls_pb_mark mark_message(ls_mark mark) {
    ls_pb_mark message = LS_PB_INIT(MARK);
    message.log_offset = mark.log_offset;
    message.replay_offset = mark.replay_offset;
    message.checksum = mark.checksum;
    return message;
}

static void add_marks(ls_journal *journal, ls_pb_checkpoint *checkpoint, parts *storage) {
    storage->here = mark_message((ls_mark){journal->log.end, journal->replay_size, journal->checksum});
    checkpoint->here = &storage->here;
    checkpoint->marks = storage->mark_list;
    while (journal->marks_saved < LS_ITEM_COUNT(&journal->marks, ls_mark) &&
           checkpoint->n_marks < MARKS_MAX) {
        size_t at = checkpoint->n_marks++;
        storage->marks[at] = mark_message(LS_ITEMS(&journal->marks, ls_mark)[journal->marks_saved++]);
        storage->mark_list[at] = &storage->marks[at];
    }
}

static void add_member(const ls_member *member, ls_pb_checkpoint *checkpoint, parts *storage) {
    size_t at = checkpoint->n_members++;
    ls_pb_saved_member *saved = storage->member_list[at] = &storage->members[at];
    storage->players[at] = ls_member_player(member);
    *saved = (ls_pb_saved_member)LS_PB_INIT(SAVED_MEMBER);
    saved->number = member->number;
    saved->role = member->role;
    saved->player = &storage->players[at];
    saved->platform = ls_pb_text(member->platform);
    saved->has_token = member->has_token;
    saved->instance_hash = member->instance_hash;
    saved->disconnects = member->disconnects;
}

static void add_places(const ls_match *match, ls_pb_checkpoint *checkpoint, parts *storage) {
    checkpoint->members = storage->member_list;
    checkpoint->seats = storage->seat_list;
    checkpoint->n_seats = match->settings.players + 1;
    for (size_t i = 0; i < checkpoint->n_seats; i++) {
        const ls_seat *seat = &match->seats[i];
        ls_pb_saved_seat *saved = storage->seat_list[i] = &storage->seats[i];
        *saved = (ls_pb_saved_seat)LS_PB_INIT(SAVED_SEAT);
        saved->inputs_sealed = seat->inputs_sealed;
        saved->logged_member = seat->logged_member;
        saved->logged_connected = seat->logged_connected;
        saved->was_kicked = seat->was_kicked;
        saved->pauses_used = seat->pauses_used;
        saved->has_result = seat->has_result;
        saved->result = ls_pb_bytes(seat->result.data, seat->has_result ? seat->result.size : 0);
        saved->standing = seat->standing;
        saved->parted_frame = seat->parted_frame;
        if (seat->member) {
            add_member(seat->member, checkpoint, storage);
        }
    }
    checkpoint->barred = storage->barred_list;
    checkpoint->n_barred = LS_ITEM_COUNT(&match->barred, ls_barred);
    for (size_t i = 0; i < checkpoint->n_barred; i++) {
        ls_pb_barred *saved = storage->barred_list[i] = &storage->barred[i];
        *saved = (ls_pb_barred)LS_PB_INIT(BARRED);
        saved->number = LS_ITEMS(&match->barred, ls_barred)[i].number;
        saved->name = LS_ITEMS(&match->barred, ls_barred)[i].name;
    }
}

/* What the server was told to do, and has no frame yet. A member's request may be lost. */
static void add_commands(const ls_match *match, ls_pb_checkpoint *checkpoint, parts *storage) {
    const ls_change changes[] = {match->pace.resuming, match->pace.speeding, match->pace.pausing};
    const lockstep_frame_event_type types[] = {LOCKSTEP_FRAME_RESUMED, LOCKSTEP_FRAME_SPEED,
                                               LOCKSTEP_FRAME_PAUSED};
    checkpoint->due_events = storage->event_list;
    for (size_t i = 0; i < LS_COUNT(changes); i++) {
        if (changes[i].is_due && changes[i].seat == LOCKSTEP_SEAT_SERVER) {
            ls_pb_event *event = storage->event_list[checkpoint->n_due_events++] = &storage->events[i];
            *event = (ls_pb_event)LS_PB_INIT(EVENT);
            event->type = (ls_pb_event_type)types[i];
            event->value = changes[i].value;
        }
    }
    const ls_server_input *input = match->journal.new_input;
    checkpoint->server_inputs_sealed = match->server_inputs.sealed;
    if (input) {
        storage->new_input = (ls_pb_server_input)LS_PB_INIT(SERVER_INPUT);
        storage->new_input.client_frame = input->client_frame;
        storage->new_input.data = ls_pb_bytes(input->data.data, input->data.size);
        storage->new_input.key = ls_pb_text(input->key);
        checkpoint->new_input = &storage->new_input;
    }
}

bool ls_checkpoint_write(ls_match *match, ls_buffer *out) {
    ls_journal *journal = &match->journal;
    parts storage;
    ls_pb_checkpoint checkpoint = LS_PB_INIT(CHECKPOINT);
    add_marks(journal, &checkpoint, &storage);
    add_places(match, &checkpoint, &storage);
    add_commands(match, &checkpoint, &storage);
    checkpoint.unix_ms = match->relay->now.unix_ns / LS_MS;
    checkpoint.phase = match->phase;
    checkpoint.frames = match->frames;
    checkpoint.played_ps = match->played_ps;
    checkpoint.speed = match->pace.speed;
    checkpoint.paused = match->pace.paused || match->pace.resuming.is_due; /* as the log has it */
    checkpoint.paused_by = match->pace.paused_by;
    checkpoint.last_member = match->last_member;
    checkpoint.start = ls_pb_bytes(match->start.data, journal->start_saved ? 0 : match->start.size);
    checkpoint.interrupted = match->was_interrupted;
    checkpoint.has_evidence = match->has_evidence;
    checkpoint.latest_expiry_s = match->latest_expiry_s;
    checkpoint.latest_issue_s = match->latest_issue_s;
    checkpoint.game_version = ls_pb_text(match->order ? match->game_version : "");
    checkpoint.cause = (ls_pb_end_cause)match->cause;
    checkpoint.outcome = (ls_pb_outcome)match->outcome;
    journal->start_saved = match->start.size > 0;
    journal->checkpoint_ns = match->relay->now.ns;
    return (journal->state_size > 0 || write_origin(match, out)) &&
           append_block(match, out, LS_NOTE(CHECKPOINT), &checkpoint.base);
}

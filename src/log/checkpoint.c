#include "log/checkpoint.h"

#include "log/saved_settings.h"

#define LIST_MAX 1024 /* seek points or delay steps in one checkpoint; a longer list is thinned out */
#define SEATS_MAX (LOCKSTEP_SEATS_MAX + 1)
#define FILE_SLACK (32 * LS_KIB) /* beyond twice its first checkpoint, before a file starts afresh */

/* protobuf-c wants a repeated message as an array of pointers. */
#define LIST(type, capacity)                                                                                 \
    struct {                                                                                                 \
        type items[capacity];                                                                                \
        type *pointers[capacity]; /* NOLINT(bugprone-macro-parentheses) */                                   \
    }

/* Adds a blank item to `field` of the message, from the list of the same name, and points `item` to it. */
#define ADD(item, message, lists, field, NAME)                                                               \
    do {                                                                                                     \
        size_t at = (message)->n_##field++;                                                                  \
        (message)->field = (lists)->field.pointers;                                                          \
        (item) = (lists)->field.pointers[at] = &(lists)->field.items[at];                                    \
        lockstep__wire__##NAME##__init(item);                                                                \
    } while (0)

/* A Checkpoint, and the memory that it points to. */
typedef struct builder {
    ls_pb_checkpoint message;
    ls_pb_seek_point here;
    ls_pb_server_input new_input;
    ls_pb_saved_lobby lobby;
    ls_pb_player players[SEATS_MAX];
    LIST(ls_pb_seek_point, LIST_MAX) marks;
    LIST(ls_pb_saved_member, SEATS_MAX) members;
    LIST(ls_pb_saved_seat, SEATS_MAX) seats;
    LIST(ls_pb_ban, LS_BANS_MAX) barred;
    LIST(ls_pb_event, LS_PENDING_COUNT) due_events;
    LIST(ls_pb_server_input, LS_SERVER_INPUTS_MAX) waiting_inputs;
    LIST(ls_pb_input_key, LS_INPUT_KEYS_MAX) input_keys;
    LIST(ls_pb_delay_step, LIST_MAX + 1) delay_steps;
} builder;

static bool write_origin(const ls_match *match, ls_commit_scratch *scratch) {
    const ls_match_roster *roster = match->origin.roster;
    uint64_t settings[LS_SAVED_SETTINGS_MAX];
    struct {
        LIST(ls_pb_player, LOCKSTEP_SEATS_MAX) roster;
    } lists;
    ls_pb_origin origin = LS_PB_INIT(ORIGIN);
    origin.match_id = ls_pb_bytes(match->origin.id, sizeof match->origin.id);
    origin.seed = match->origin.seed;
    origin.room = ls_pb_text(match->origin.room);
    origin.game_version = ls_pb_text(roster ? match->settings.game_version : match->game_version);
    origin.n_settings = ls_settings_save(&match->settings, settings);
    origin.settings = settings;
    origin.settings_name = ls_pb_text(match->settings.name);
    origin.metadata = ls_pb_text(match->settings.metadata);
    origin.token_floor_s = match->origin.token_floor_s;
    origin.created_unix_ns = match->origin.created_unix_ns;
    origin.queue = ls_pb_text(match->settings.queue);
    origin.code = ls_pb_text(match->origin.code);
    origin.attributes = ls_pb_text(match->origin.attributes);
    if (roster) {
        origin.order_digest = ls_pb_bytes(roster->request_digest, sizeof roster->request_digest);
    }
    for (size_t i = 0; roster && i < roster->count; i++) {
        const ls_reservation *reservation = &roster->reservations[i];
        ls_pb_player *player = NULL;
        ADD(player, &origin, &lists, roster, player);
        player->seat = reservation->seat;
        player->name = ls_pb_text(reservation->player);
        player->team = reservation->team;
        player->data = ls_pb_bytes(reservation->data, reservation->data_size);
    }
    return ls_file_header_append(&scratch->state, LS_FILE_STATE) &&
           ls_block_append_record(&scratch->state, &scratch->record, LS_NOTE(ORIGIN), &origin.base);
}

static void set_seek_point(ls_pb_seek_point *saved, ls_seek_point point) {
    saved->log_offset = point.log_offset;
    saved->replay_offset = point.replay_offset;
    saved->checksum = point.checksum;
}

static void add_seek_points(builder *out, const ls_commit_log *log, size_t first) {
    size_t count = LS_ITEM_COUNT(&log->seek_index, ls_seek_point);
    out->here = (ls_pb_seek_point)LS_PB_INIT(MARK);
    out->message.here = &out->here;
    set_seek_point(&out->here, (ls_seek_point){log->tail.end, log->replay_size, log->checksum, 0});
    for (size_t i = first; i < count; i += (count - first) / LIST_MAX + 1) {
        ls_pb_seek_point *saved = NULL;
        ADD(saved, &out->message, out, marks, mark);
        set_seek_point(saved, LS_ITEMS(&log->seek_index, ls_seek_point)[i]);
    }
}

static void add_member(builder *out, const ls_participant *occupant, ls_pb_player *player) {
    ls_pb_saved_member *saved = NULL;
    ADD(saved, &out->message, out, members, saved_member);
    *player = ls_participant_message(occupant);
    saved->number = occupant->number;
    saved->role = occupant->role;
    saved->player = player;
    saved->platform = ls_pb_text(occupant->platform);
    saved->has_token = occupant->has_token;
    saved->instance_hash = occupant->instance_hash;
    saved->disconnects = occupant->disconnects;
    saved->person = occupant->person;
}

static void add_seats(builder *out, const ls_match *match) {
    for (size_t i = 0; i <= match->settings.players; i++) {
        const ls_seat *seat = &match->seats[i];
        ls_pb_saved_seat *saved = NULL;
        ADD(saved, &out->message, out, seats, saved_seat);
        saved->inputs_sealed = seat->inputs_sealed;
        saved->input_budget = seat->input_budget.earned_at_ns;
        saved->logged_member = seat->logged_member;
        saved->logged_connected = seat->logged_connected;
        saved->was_kicked = seat->was_kicked;
        saved->pauses_used = seat->pauses_used;
        saved->has_result = seat->has_result;
        saved->result = ls_pb_bytes(seat->result.data, seat->has_result ? seat->result.size : 0);
        saved->standing = seat->standing;
        saved->parted_frame = seat->first_differing_frame;
        if (seat->occupant) {
            add_member(out, seat->occupant, &out->players[i]);
        }
    }
}

static void add_bans(builder *out, const ls_match *match) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        ls_pb_ban *saved = NULL;
        ADD(saved, &out->message, out, barred, barred);
        saved->number = LS_ITEMS(&match->bans, ls_ban)[i].number;
        saved->name = LS_ITEMS(&match->bans, ls_ban)[i].name;
        saved->person = LS_ITEMS(&match->bans, ls_ban)[i].person;
    }
}

static void add_lobby(builder *out, const ls_match *match) {
    const ls_lobby *lobby = &match->lobby;
    out->lobby = (ls_pb_saved_lobby)LS_PB_INIT(SAVED_LOBBY);
    out->lobby.metadata = ls_pb_text(match->settings.metadata);
    out->lobby.revision = lobby->revision;
    out->lobby.host = lobby->host;
    out->lobby.quorum = lobby->quorum;
    out->lobby.is_hosted = lobby->is_hosted;
    out->lobby.is_private = lobby->is_private;
    out->lobby.is_locked = lobby->is_locked;
    out->lobby.has_friends = lobby->has_friends;
    out->message.lobby = ls_match_has_queue(match) ? &out->lobby : NULL;
}

/* Only the server's pending events are saved. A member's request may be lost in a restart. */
static void add_pause_and_speed(builder *out, const ls_match *match) {
    out->message.speed = match->speed;
    out->message.paused = match->paused || match->pending[LS_PENDING_RESUME].type; /* as the log has it */
    out->message.paused_by = match->paused_by;
    for (const ls_pending_event *each = match->pending; each < match->pending + LS_PENDING_COUNT; each++) {
        ls_pb_event *saved = NULL;
        if (each->type && each->seat == LOCKSTEP_SEAT_SERVER) {
            ADD(saved, &out->message, out, due_events, event);
            saved->type = (ls_pb_event_type)each->type;
            saved->value = each->value;
        }
    }
}

static void set_input(ls_pb_server_input *saved, ls_server_input input) {
    saved->client_frame = input.client_frame;
    saved->data = ls_pb_bytes(input.data.data, input.data.size);
}

static void add_all_inputs(builder *out, const ls_server_inputs *inputs) {
    for (size_t i = 0; i < ls_server_inputs_waiting(inputs); i++) {
        ls_pb_server_input *saved = NULL;
        ADD(saved, &out->message, out, waiting_inputs, server_input);
        set_input(saved, ls_server_inputs_at(inputs, i));
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&inputs->keys, ls_input_key); i++) {
        ls_input_key *key = &LS_ITEMS(&inputs->keys, ls_input_key)[i];
        ls_pb_input_key *saved = NULL;
        ADD(saved, &out->message, out, input_keys, input_key);
        saved->key = key->key;
        saved->checksum = key->checksum;
        saved->sequence = key->sequence;
    }
}

static void add_latest_input(builder *out, const ls_server_inputs *inputs) {
    size_t key_count = LS_ITEM_COUNT(&inputs->keys, ls_input_key);
    ls_input_key *key = key_count > 0 ? &LS_ITEMS(&inputs->keys, ls_input_key)[key_count - 1] : NULL;
    out->new_input = (ls_pb_server_input)LS_PB_INIT(SERVER_INPUT);
    out->message.new_input = &out->new_input;
    set_input(&out->new_input, ls_server_inputs_at(inputs, ls_server_inputs_waiting(inputs) - 1));
    if (key && key->sequence == ls_server_inputs_total(inputs)) {
        out->new_input.key = key->key;
    }
}

static void add_delay_step(builder *out, const ls_delay *delay, ls_instant now, ls_delay_step step) {
    ls_pb_delay_step *saved = NULL;
    ADD(saved, &out->message, out, delay_steps, delay_step);
    saved->log_offset = step.position.offset;
    saved->frames = step.position.frames;
    saved->unix_ms = ls_excess(now.unix_ns + ls_excess(step.due_ns, now.ns), delay->delay_ns) / LS_MS;
}

/* Thinning the steps out only makes a restored match show some frames later, and never sooner. */
static void add_delay_steps(builder *out, const ls_delay *delay, ls_instant now) {
    size_t count = LS_ITEM_COUNT(&delay->steps, ls_delay_step);
    add_delay_step(out, delay, now, (ls_delay_step){delay->shown, 0});
    for (size_t i = 0; i < count; i += count / LIST_MAX + 1) {
        add_delay_step(out, delay, now, LS_ITEMS(&delay->steps, ls_delay_step)[i]);
    }
}

static void set_scalars(ls_pb_checkpoint *message, const ls_match *match) {
    message->phase = match->phase;
    message->compressed = match->is_compressed;
    message->frames = match->frames;
    message->played_ps = match->played_ps;
    message->last_member = match->last_member;
    message->interrupted = match->was_interrupted;
    message->unconfirmed = match->is_unconfirmed;
    message->has_evidence = match->was_evidence_asked;
    message->latest_expiry_s = match->latest_expiry_s;
    message->latest_issue_s = match->latest_issue_s;
    message->game_version = ls_pb_text(match->origin.roster ? match->game_version : "");
    message->server_inputs_sealed = match->server_inputs.sealed;
    message->cause = (ls_pb_end_cause)match->cause;
    message->outcome = (ls_pb_outcome)match->outcome;
}

bool ls_checkpoint_write(const ls_match *match, const ls_commit_log *log, ls_instant now,
                         ls_state_progress *file, ls_commit_scratch *scratch) {
    const ls_server_inputs *inputs = &match->server_inputs;
    uint64_t new_inputs = ls_server_inputs_total(inputs) - file->server_inputs;
    /* A later checkpoint has room for one new input, which must still be waiting. */
    bool is_first = file->size == 0 || file->size > 2 * file->first_size + FILE_SLACK ||
                    new_inputs > ls_min(1, ls_server_inputs_waiting(inputs));
    *file = is_first ? (ls_state_progress){0} : *file;

    builder out;
    out.message = (ls_pb_checkpoint)LS_PB_INIT(CHECKPOINT);
    out.message.unix_ms = now.unix_ns / LS_MS;
    out.message.start = ls_pb_bytes(match->start.data, file->has_start ? 0 : match->start.size);
    out.message.epoch = log->copy.epoch;
    set_scalars(&out.message, match);
    add_seek_points(&out, log, file->seek_points);
    add_seats(&out, match);
    add_bans(&out, match);
    add_lobby(&out, match);
    add_pause_and_speed(&out, match);
    if (is_first) {
        add_all_inputs(&out, inputs);
    } else if (new_inputs > 0) {
        add_latest_input(&out, inputs);
    }
    if (is_first && log->delay.delay_ns > 0) {
        add_delay_steps(&out, &log->delay, now);
    }

    ls_buffer_clear(&scratch->state);
    if ((is_first && !write_origin(match, scratch)) ||
        !ls_block_append_record(&scratch->state, &scratch->record, LS_NOTE(CHECKPOINT), &out.message.base)) {
        return false;
    }
    *file = (ls_state_progress){.size = file->size + scratch->state.size,
                                .first_size = is_first ? scratch->state.size : file->first_size,
                                .seek_points = LS_ITEM_COUNT(&log->seek_index, ls_seek_point),
                                .server_inputs = ls_server_inputs_total(inputs),
                                .has_start = ls_match_has_started(match),
                                .has_end = match->phase == LS_ENDED,
                                .written_ns = now.ns};
    return true;
}

/* Plays the server for one player, on the time that the caller gives, and records the match. */
#include <lockstep/replay.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/reserved.h"
#include "client/offline/welcome.h"
#include "log/writer.h"
#include "match/requests.h"
#include "match/schedule.h"
#include "match/seal.h"

#define FLUSH_SPACING_NS LS_SECOND /* the most play that a crash of the game costs the replay */

typedef struct local {
    ls_offline offline;
    ls_match *match;
    ls_schedule schedule;
    bool is_finished;
    union { /* too large for the stack of a game's thread */
        ls_sealed_start start;
        ls_sealed_frame frame;
        ls_sealed_end end;
    } sealed;
    ls_frame_builder builder;
    ls_buffer stream_copy; /* of one of the client's streams */
    ls_arena arena;
    ls_buffer unsent; /* log records that did not fit in the client's window */
    ls_replay_writer writer;
    uint64_t flushed_ns;
} local;

static local *local_of(const lockstep_client *client) {
    return LS_OWNER(client->offline, local, offline);
}

/* Closes the client if a step has run out of memory. Returns `succeeded`. */
static bool check_memory(lockstep_client *client, bool succeeded) {
    if (!succeeded) {
        ls_client_close(client, LOCKSTEP_REASON_OUT_OF_MEMORY, NULL);
    }
    return succeeded;
}

/* ---- The log ---- */

static void deliver(local *self, lockstep_client *client) {
    ls_bytes unsent = {self->unsent.data, self->unsent.size};
    if (unsent.size > 0 && client->phase == LS_ACTIVE && ls_client_take_log(client, unsent)) {
        ls_buffer_clear(&self->unsent);
    }
}

static void apply(local *self, lockstep_client *client, ls_match_record record) {
    check_memory(client, !ls_match_apply(self->match, &record));
}

static void restart_schedule(local *self, uint64_t from_ns) {
    ls_schedule_restart(&self->schedule, from_ns, self->match->settings.tick_rate, self->match->speed);
}

static void publish(local *self, lockstep_client *client, ls_record_kind kind,
                    const ProtobufCMessage *message) {
    ls_writer_add(&self->writer, kind, message);
    check_memory(client, ls_record_encode(&self->unsent, kind, message) &&
                             !ls_match_apply_log(self->match, kind, message));
    deliver(self, client);
}

static void start(local *self, lockstep_client *client) {
    ls_pb_recording recording = LS_PB_INIT(RECORDING);
    recording.started_unix_ms = (uint64_t)time(NULL) * 1000;
    recording.recorder = ls_pb_text("liblockstep " LS_VERSION);
    ls_writer_add(&self->writer, LS_NOTE(RECORDING), &recording.base);
    ls_seal_start(self->match, &self->sealed.start);
    publish(self, client, LS_RECORD(START), &self->sealed.start.message.base);
    ls_writer_flush(&self->writer);
    restart_schedule(self, client->now_ns);
}

static void finish(local *self, lockstep_client *client) {
    if (client->has_result) {
        apply(
            self, client,
            (ls_match_record){.type = LS_MATCH_RESULT, .result = {client->result.data, client->result.size}});
    }
    if (self->match->phase == LS_RUNNING) {
        bool has_result = self->match->seats[0].has_result;
        ls_seal_end(self->match, has_result ? LOCKSTEP_END_RESULT : LOCKSTEP_END_ABANDONED,
                    &self->sealed.end);
        publish(self, client, LS_RECORD(END), &self->sealed.end.message.base);
    }
    ls_writer_close(&self->writer);
    self->is_finished = true;
}

/* ---- What the client says ---- */

/* Copies a stream from `offset` on into one piece, and grows the arena to hold any record in it. */
static ls_bytes copy_stream(local *self, lockstep_client *client, const ls_byte_log *stream,
                            uint64_t offset) {
    size_t size = (size_t)(stream->end - offset);
    ls_buffer_clear(&self->stream_copy);
    uint8_t *copy = size > 0 ? ls_buffer_grow(&self->stream_copy, size) : NULL;
    if (size == 0 || !check_memory(client, copy && ls_arena_reset_for_record(&self->arena, size))) {
        return (ls_bytes){(const uint8_t *)"", 0};
    }
    ls_byte_log_read(stream, offset, copy, size);
    return (ls_bytes){copy, size};
}

/* Cannot fail, since copy_stream() has grown the arena already. */
static ls_arena *fresh_arena(local *self, const ls_record *record) {
    ls_arena_reset_for_record(&self->arena, record->size);
    return &self->arena;
}

static void take_status(local *self, lockstep_client *client) {
    const ls_status *status = &client->status;
    if (self->match->phase == LS_LOBBY) {
        apply(self, client,
              (ls_match_record){.type = LS_MATCH_CHOICE,
                                .choice = {status->team, {status->choice, status->choice_size}}});
    }
    ls_pb_player player = ls_participant_message(self->match->seats[0].occupant);
    ls_offline_show_seat(client, &player, status->ready, status->progress);
}

static void take_hash(local *self, const ls_pb_hash *message) {
    static const uint8_t seat = 0;
    uint64_t hash = message->hash;
    ls_pb_hashes note = LS_PB_INIT(HASHES);
    note.frame = message->frame;
    note.seats = ls_pb_bytes(&seat, 1);
    note.n_hashes = 1;
    note.hashes = &hash;
    ls_writer_add(&self->writer, LS_NOTE(HASHES), &note.base);
}

static void take_request(local *self, lockstep_client *client, const ls_pb_request *request) {
    ls_match_record record;
    bool was_paused = self->match->paused;
    const char *denial = ls_request_check(self->match, 0, request, &record);
    if (denial) {
        ls_offline_deny(client, request->type,
                        request->type == LS_REQUEST(KICK) ? "a local match has no referee" : denial);
        return;
    }
    apply(self, client, record);
    if (was_paused && !self->match->paused) {
        restart_schedule(self, client->now_ns);
    }
}

static void read_control(local *self, lockstep_client *client) {
    ls_byte_log *stream = &client->session.control_out;
    ls_bytes records = copy_stream(self, client, stream, stream->start);
    ls_byte_log_drop_before(stream, stream->end);
    for (ls_record record; ls_record_next(&records, &record);) {
        if (record.kind == LS_RECORD(STATUS)) {
            take_status(self, client);
        } else if (record.kind == LS_RECORD(HASH)) {
            take_hash(self, LS_DECODE(hash, fresh_arena(self, &record), record.body));
        } else if (record.kind == LS_RECORD(REQUEST)) {
            take_request(self, client, LS_DECODE(request, fresh_arena(self, &record), record.body));
        }
    }
}

/* ---- Frames ---- */

static bool gather_inputs(local *self, lockstep_client *client) {
    ls_bytes records = copy_stream(self, client, &client->outbox.log, client->outbox.settled_offset);
    ls_record record;
    ls_frame_builder_start(&self->builder, self->match->frames);
    for (size_t i = 0; i < LS_FRAME_BUDGET_INPUTS_MAX && ls_record_next(&records, &record); i++) {
        const ls_pb_input *input = LS_DECODE(input, fresh_arena(self, &record), record.body);
        if (input && input->earliest_frame > self->match->frames) {
            break;
        }
        if (!input ||
            !ls_frame_builder_add(&self->builder, 0, input->client_frame, ls_bytes_of(input->data))) {
            return false;
        }
    }
    return client->phase == LS_ACTIVE;
}

static void seal(local *self, lockstep_client *client) {
    uint64_t due_ns = ls_schedule_deadline(&self->schedule);
    uint32_t speed = self->match->speed;
    if (!check_memory(client, gather_inputs(self, client) &&
                                  ls_seal_frame(self->match, &self->builder, false, &self->sealed.frame))) {
        return;
    }
    publish(self, client, LS_RECORD(FRAME), &self->sealed.frame.message.base);
    ls_schedule_advance(&self->schedule);
    bool has_stalled = client->now_ns - due_ns > LS_STALL_NS;
    if (has_stalled || self->match->speed != speed) {
        restart_schedule(self, has_stalled ? client->now_ns : due_ns);
    }
    if (self->match->paused || client->now_ns - self->flushed_ns >= FLUSH_SPACING_NS) {
        self->flushed_ns = client->now_ns;
        ls_writer_flush(&self->writer);
    }
}

/* No frame is sealed while the client's receive window is full of frames that the game has not taken. */
static uint64_t seal_due(const local *self) {
    bool is_ticking = !self->is_finished && self->unsent.size == 0 && ls_match_is_ticking(self->match);
    return is_ticking ? ls_schedule_deadline(&self->schedule) : LS_NEVER;
}

/* Tells the client the schedule, as a relay's Clock does, so that it can time its inputs. */
static void show_clock(const local *self, lockstep_client *client) {
    ls_pb_clock clock = LS_PB_INIT(CLOCK);
    clock.monotonic_us = client->now_ns / LS_US;
    clock.open_frame = self->match->frames;
    if (seal_due(self) != LS_NEVER) {
        clock.seal_in_us = (uint32_t)(ls_excess(seal_due(self), client->now_ns) / LS_US);
        clock.period_ns = (uint32_t)ls_schedule_period_ns(&self->schedule);
    }
    ls_server_clock_add(&client->session.clock, client->now_ns, &clock);
}

static void serve(lockstep_client *client) {
    local *self = local_of(client);
    deliver(self, client);
    if (self->is_finished) {
        return;
    }
    read_control(self, client);
    if (self->match->phase == LS_LOBBY && client->phase == LS_ACTIVE && client->driven &&
        client->status.ready) {
        start(self, client);
    }
    while (client->phase == LS_ACTIVE && !client->has_result && seal_due(self) <= client->now_ns) {
        seal(self, client);
    }
    if (client->phase != LS_ACTIVE || client->has_result) {
        finish(self, client);
    }
    show_clock(self, client);
}

static uint64_t deadline(const lockstep_client *client) {
    const local *self = local_of(client);
    const ls_byte_log *control = &client->session.control_out;
    bool has_work = ls_client_control_is_stale(client) || control->start < control->end ||
                    (self->match->phase == LS_LOBBY && client->status.ready);
    return has_work && !self->is_finished ? client->now_ns : seal_due(self);
}

static void destroy(lockstep_client *client) {
    local *self = local_of(client);
    ls_client_close(client, LOCKSTEP_REASON_LEFT, NULL);
    serve(client);
    ls_match_free(self->match);
    ls_frame_builder_free(&self->builder);
    ls_buffer_free(&self->stream_copy);
    ls_buffer_free(&self->unsent);
    ls_arena_free(&self->arena);
    free(self);
}

/* ---- The API ---- */

lockstep_local_options lockstep_local_defaults(void) {
    return (lockstep_local_options){.tick_rate = 30, .hash_interval = 30, .player = "player"};
}

/* A lobby with the one player in it, who may pause and change the speed at will. NULL if out of memory. */
static ls_match *create_match(lockstep_client *client, const lockstep_local_options *options) {
    ls_room_settings settings = {.players = 1,
                                 .tick_rate = options->tick_rate,
                                 .hash_interval = options->hash_interval,
                                 .pauses = UINT32_MAX,
                                 .min_speed = LOCKSTEP_SPEED_MIN,
                                 .max_speed = LOCKSTEP_SPEED_MAX};
    snprintf(settings.metadata, sizeof settings.metadata, "%s", options->metadata ? options->metadata : "");
    ls_match_origin origin = {0};
    ls_label_copy(origin.room, client->identity.room);
    ls_random_fill(&client->random, origin.id, sizeof origin.id);
    origin.seed = options->seed ? options->seed : ls_random_nonzero(&client->random);
    ls_participant player = {.number = 1, .role = LS_ROLE(PLAYER), .is_present = true};
    ls_label_copy(player.name, client->identity.player);
    ls_match *match = ls_match_create(&settings, &origin, client->identity.game_version);
    if (match && ls_match_apply(match, &(ls_match_record){.type = LS_MATCH_JOIN, .newcomer = &player})) {
        ls_match_free(match);
        return NULL;
    }
    return match;
}

static bool options_valid(const lockstep_local_options *options) {
    return options && options->tick_rate >= 1 && options->tick_rate <= LOCKSTEP_TICK_RATE_MAX &&
           (!options->metadata || strlen(options->metadata) <= LOCKSTEP_METADATA_MAX) &&
           LS_RESERVED_IS_ZERO(options);
}

lockstep_status lockstep_local_create(const lockstep_local_options *options, lockstep_client **client) {
    if (client) {
        *client = NULL;
    }
    if (!client || !options_valid(options)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    lockstep_client_options member = lockstep_client_defaults();
    member.room = "local";
    member.player = options->player;
    member.game_version = options->game_version;
    local *self = calloc(1, sizeof *self);
    lockstep_status status = self ? lockstep_client_create(&member, client) : LOCKSTEP_ERROR_MEMORY;
    if (status == LOCKSTEP_OK) {
        self->match = create_match(*client, options);
        status = self->match ? LOCKSTEP_OK : ls_offline_opened(LOCKSTEP_ERROR_MEMORY, client);
    }
    if (status != LOCKSTEP_OK) {
        free(self);
        return status;
    }
    self->offline = (ls_offline){serve, deadline, destroy};
    (*client)->offline = &self->offline;
    ls_seal_start(self->match, &self->sealed.start);
    ls_offline_admit(*client, &self->sealed.start.message, LS_ROLE(PLAYER));
    if (options->replay_path) {
        ls_writer_open(&self->writer, options->replay_path);
    }
    return ls_offline_opened(ls_writer_status(&self->writer), client);
}

lockstep_status lockstep_local_pump(lockstep_client *client, uint64_t now_ns) {
    uint8_t unused[LOCKSTEP_DATAGRAM_MAX];
    if (!client->offline || client->offline->serve != serve) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    lockstep_client_transmit(client, now_ns == LS_NEVER ? client->now_ns : now_ns, unused);
    return ls_writer_status(&local_of(client)->writer);
}

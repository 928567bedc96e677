/* The C client's public functions, carried out by a driver. A test that is linked with this file in place of
 * the C client runs unchanged on the C# or the TypeScript one. */
#include <lockstep/matchmaking.h>
#include <lockstep/replay.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/client.h"
#include "conformance/values.h"
#include "testing.h"

/* One reply for each result that has a lifetime of its own. */
enum kept {
    SCRATCH,
    EVENT,
    FRAME,
    MATCH,
    END,
    STATS,
    WAITING,
    METADATA,
    LOBBY,
    PAGE,
    RELAY,
    FIRST_SEAT,
    KEPT_COUNT = FIRST_SEAT + LOCKSTEP_SEATS_MAX + 1
};

struct lockstep_client {
    lockstep_client *self; /* for the functions that take a const client */
    uint64_t number;
    bool is_local;
    /* Every reply starts with these, which saves a call for each. */
    uint64_t deadline_ns;
    uint32_t path_generation;
    uint32_t frames_ready;
    int32_t seat;

    lockstep_event event;
    lockstep_relay relay;
    uint32_t relay_generation; /* the path generation when `relay` was asked for */
    const lockstep_lobby *lobby;
    size_t lobby_from; /* where it starts in its reply */
    reply kept[KEPT_COUNT];
};

void client_call_begin(const lockstep_client *client, const char *name) {
    call_begin(name, client->number);
}

reply *client_call_finish(const lockstep_client *client, reply *into) {
    lockstep_client *self = client->self;
    reply *answer = call_finish(into);
    self->deadline_ns = get_number(answer);
    self->path_generation = get_32(answer);
    self->frames_ready = get_32(answer);
    self->seat = (int32_t)get_32(answer);
    return answer;
}

static reply *finish(const lockstep_client *client, size_t kept) {
    return client_call_finish(client, &client->self->kept[kept]);
}

static reply *call(const lockstep_client *client, const char *name, size_t kept) {
    call_begin(name, client->number);
    return finish(client, kept);
}

static reply *call_with(const lockstep_client *client, const char *name, uint64_t argument) {
    call_begin(name, client->number);
    put_number(argument);
    return finish(client, SCRATCH);
}

/* Ends a call whose last argument is bytes. The other languages cannot say NULL with a size. */
static lockstep_status finish_with(lockstep_client *client, const void *data, size_t size) {
    if (!data && size > 0) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    put_bytes(data, size);
    return get_status(finish(client, SCRATCH));
}

/* ---- Creating ---- */

static lockstep_client *begin_creation(const char *name) {
    static uint64_t created;
    lockstep_client *client = realloc(NULL, sizeof *client);
    assert_non_null(client);
    *client = (lockstep_client){.self = client, .number = ++created};
    call_begin(name, client->number);
    return client;
}

static lockstep_status finish_creation(lockstep_client *made, lockstep_client **client) {
    lockstep_status status = get_status(finish(made, SCRATCH));
    if (status != LOCKSTEP_OK) {
        lockstep_client_destroy(made);
    }
    *client = status == LOCKSTEP_OK ? made : NULL;
    return status;
}

/* A zero is left for the driver's own default, so that the defaults are compared too. */
lockstep_client_options lockstep_client_defaults(void) {
    return (lockstep_client_options){0};
}

lockstep_local_options lockstep_local_defaults(void) {
    return (lockstep_local_options){0};
}

static void put_search(const lockstep_search *search) {
    put_number(search != NULL);
    if (search) {
        put_optional_text(search->queue);
        put_optional_text(search->guest);
        put_optional_text(search->attributes);
        put_optional_text(search->code);
        put_number(search->kind);
        put_number(search->after);
    }
}

lockstep_status lockstep_client_create(const lockstep_client_options *options, lockstep_client **client) {
    return lockstep_client_search(options, NULL, client);
}

lockstep_status lockstep_client_search(const lockstep_client_options *options, const lockstep_search *search,
                                       lockstep_client **client) {
    lockstep_client *made = begin_creation("create");
    put_optional_text(options->room);
    put_optional_text(options->player);
    put_optional_text(options->token);
    put_optional_text(options->ticket);
    put_optional_text(options->relay_key);
    put_optional_text(options->game_version);
    put_optional_text(options->platform);
    put_number(options->spectate);
    put_number(options->snapshots);
    put_number(options->connect_timeout_ms);
    put_number(options->reconnect_timeout_ms);
    put_number(options->send_queue_size);
    put_bytes(options->entropy, options->entropy ? LOCKSTEP_ENTROPY_SIZE : 0);
    put_search(search);
    return finish_creation(made, client);
}

lockstep_status lockstep_local_create(const lockstep_local_options *options, lockstep_client **client) {
    lockstep_client *made = begin_creation("create_local");
    made->is_local = true;
    put_number(options->tick_rate);
    put_number(options->hash_interval);
    put_number(options->seed);
    put_optional_text(options->player);
    put_optional_text(options->game_version);
    put_optional_text(options->metadata);
    return finish_creation(made, client);
}

void lockstep_client_destroy(lockstep_client *client) {
    if (client) {
        call(client, "destroy", SCRATCH);
        for (size_t i = 0; i < KEPT_COUNT; i++) {
            reply_free(&client->kept[i]);
        }
        free(client);
    }
}

/* ---- Events and frames ---- */

static reply *keep_event_as(lockstep_client *client, size_t kept) {
    client->kept[kept] = client->kept[EVENT];
    client->kept[EVENT] = (reply){0};
    return &client->kept[kept];
}

const lockstep_event *lockstep_client_poll(lockstep_client *client) {
    reply *answer = call(client, "poll", EVENT);
    lockstep_event *event = &client->event;
    *event = (lockstep_event){.type = (lockstep_event_type)get_32(answer),
                              .seat = client->seat,
                              .match = event->match,
                              .end = event->end,
                              .detail = ""};
    if (event->type == LOCKSTEP_EVENT_STARTED) {
        event->match = get_match(keep_event_as(client, MATCH));
    } else if (event->type == LOCKSTEP_EVENT_ENDED) {
        event->end = get_end(keep_event_as(client, END));
    } else {
        get_event_fields(answer, event);
    }
    return event->type ? event : NULL;
}

const lockstep_frame *lockstep_client_next_frame(lockstep_client *client) {
    if (client->frames_ready == 0 && !client->is_local) {
        return NULL;
    }
    reply *answer = call(client, "next_frame", FRAME);
    return get_number(answer) ? get_frame(answer) : NULL;
}

uint32_t lockstep_client_frames_ready(const lockstep_client *client) {
    return client->frames_ready;
}

/* ---- The lobby ---- */

void lockstep_client_set_ready(lockstep_client *client, bool ready) {
    call_with(client, "set_ready", ready);
}

void lockstep_client_set_progress(lockstep_client *client, uint32_t percent) {
    call_with(client, "set_progress", percent);
}

void lockstep_client_set_team(lockstep_client *client, uint32_t team) {
    call_with(client, "set_team", team);
}

lockstep_status lockstep_client_set_choice(lockstep_client *client, const void *data, size_t size) {
    call_begin("set_choice", client->number);
    return finish_with(client, data, size);
}

/* A lobby that has not changed stays where it is, as the C client's does. */
const lockstep_lobby *lockstep_client_lobby(const lockstep_client *client) {
    lockstep_client *self = client->self;
    reply *answer = call(client, "lobby", SCRATCH);
    reply *kept = &self->kept[LOBBY];
    if (kept->size - self->lobby_from != answer->size - answer->read ||
        memcmp(kept->block + self->lobby_from, answer->block + answer->read, answer->size - answer->read) !=
            0) {
        reply older = *kept;
        *kept = *answer;
        *answer = older;
        self->lobby_from = kept->read;
        self->lobby = get_number(kept) ? get_lobbies(kept, 1) : NULL;
    }
    return self->lobby;
}

const lockstep_lobby_page *lockstep_client_lobby_page(const lockstep_client *client) {
    reply *answer = call(client, "lobby_page", PAGE);
    return get_number(answer) ? get_lobby_page(answer) : NULL;
}

lockstep_status lockstep_client_set_metadata(lockstep_client *client, const char *metadata) {
    call_begin("set_metadata", client->number);
    return finish_with(client, metadata, strlen(metadata));
}

lockstep_status lockstep_client_set_locked(lockstep_client *client, bool is_locked) {
    return get_status(call_with(client, "set_locked", is_locked));
}

lockstep_status lockstep_client_open_lobby(lockstep_client *client) {
    return get_status(call(client, "open_lobby", SCRATCH));
}

lockstep_status lockstep_client_start(lockstep_client *client) {
    return get_status(call(client, "start", SCRATCH));
}

/* ---- Playing ---- */

static lockstep_status finish_send(lockstep_client *client, const void *data, size_t size,
                                   uint64_t *sequence) {
    lockstep_status status = finish_with(client, data, size);
    if (status == LOCKSTEP_OK && sequence) {
        *sequence = get_number(&client->kept[SCRATCH]);
    }
    return status;
}

lockstep_status lockstep_client_send(lockstep_client *client, const void *data, size_t size,
                                     uint64_t *sequence) {
    call_begin("send", client->number);
    return finish_send(client, data, size, sequence);
}

lockstep_status lockstep_client_send_labelled(lockstep_client *client, uint32_t client_frame,
                                              const void *data, size_t size, uint64_t *sequence) {
    call_begin("send_labelled", client->number);
    put_number(client_frame);
    return finish_send(client, data, size, sequence);
}

lockstep_status lockstep_client_send_at(lockstep_client *client, uint32_t frame, const void *data,
                                        size_t size, uint64_t *sequence) {
    call_begin("send_at", client->number);
    put_number(frame);
    return finish_send(client, data, size, sequence);
}

bool lockstep_client_input_due(lockstep_client *client, uint32_t *frame) {
    reply *answer = call(client, "input_due", SCRATCH);
    bool is_due = get_number(answer);
    *frame = is_due ? get_32(answer) : 0;
    return is_due;
}

uint32_t lockstep_client_waiting_inputs(lockstep_client *client, const lockstep_input **inputs) {
    return get_inputs(call(client, "waiting_inputs", WAITING), inputs);
}

lockstep_status lockstep_client_set_latest(lockstep_client *client, const void *data, size_t size) {
    call_begin("set_latest", client->number);
    return finish_with(client, data, size);
}

lockstep_status lockstep_client_send_message(lockstep_client *client, lockstep_audience audience,
                                             uint32_t target, const void *data, size_t size) {
    call_begin("send_message", client->number);
    put_number(audience);
    put_number(target);
    return finish_with(client, data, size);
}

lockstep_status lockstep_client_pause(lockstep_client *client) {
    return get_status(call(client, "pause", SCRATCH));
}

lockstep_status lockstep_client_resume(lockstep_client *client) {
    return get_status(call(client, "resume", SCRATCH));
}

lockstep_status lockstep_client_set_speed(lockstep_client *client, uint32_t thousandths) {
    return get_status(call_with(client, "set_speed", thousandths));
}

lockstep_status lockstep_client_kick(lockstep_client *client, uint32_t seat) {
    return get_status(call_with(client, "kick", seat));
}

lockstep_status lockstep_client_report_hash(lockstep_client *client, uint32_t frame, uint64_t hash) {
    call_begin("report_hash", client->number);
    put_number(frame);
    put_number(hash);
    return get_status(finish(client, SCRATCH));
}

lockstep_status lockstep_client_report_result(lockstep_client *client, const void *data, size_t size) {
    call_begin("report_result", client->number);
    return finish_with(client, data, size);
}

void lockstep_client_leave(lockstep_client *client) {
    call(client, "leave", SCRATCH);
}

void lockstep_client_detach(lockstep_client *client) {
    call(client, "detach", SCRATCH);
}

/* ---- Snapshots ---- */

lockstep_status lockstep_client_give_snapshot(lockstep_client *client, uint32_t frame, const void *data,
                                              size_t size) {
    call_begin("give_snapshot", client->number);
    put_number(frame);
    return finish_with(client, data, size);
}

lockstep_status lockstep_client_accept_snapshot(lockstep_client *client, uint64_t hash) {
    return get_status(call_with(client, "accept_snapshot", hash));
}

void lockstep_client_reject_snapshot(lockstep_client *client) {
    call(client, "reject_snapshot", SCRATCH);
}

/* ---- Looking ---- */

const lockstep_seat *lockstep_client_seat(const lockstep_client *client, uint32_t seat) {
    call_begin("seat", client->number);
    put_number(seat);
    reply *answer = finish(client, FIRST_SEAT + (seat < LOCKSTEP_SEATS_MAX ? seat : LOCKSTEP_SEATS_MAX));
    return get_number(answer) ? get_seat(answer) : NULL;
}

int32_t lockstep_client_own_seat(const lockstep_client *client) {
    return client->seat;
}

lockstep_role lockstep_client_role(const lockstep_client *client) {
    return (lockstep_role)get_32(call(client, "role", SCRATCH));
}

uint32_t lockstep_client_seat_count(const lockstep_client *client) {
    return get_32(call(client, "seat_count", SCRATCH));
}

const char *lockstep_client_metadata(const lockstep_client *client) {
    return get_text(call(client, "metadata", METADATA));
}

lockstep_status lockstep_client_ticket(const lockstep_client *client, char ticket[LOCKSTEP_TICKET_SIZE]) {
    const char *text = get_text(call(client, "ticket", SCRATCH));
    snprintf(ticket, LOCKSTEP_TICKET_SIZE, "%s", text);
    return text[0] ? LOCKSTEP_OK : LOCKSTEP_TRY_LATER;
}

const lockstep_stats *lockstep_client_stats(lockstep_client *client) {
    return get_stats(call(client, "stats", STATS));
}

/* ---- Driving ---- */

bool lockstep_client_receive(lockstep_client *client, uint64_t now_ns, const void *datagram, size_t size) {
    call_begin("receive", client->number);
    put_number(now_ns);
    put_bytes(datagram, size);
    return get_number(finish(client, SCRATCH));
}

size_t lockstep_client_transmit(lockstep_client *client, uint64_t now_ns,
                                uint8_t datagram[LOCKSTEP_DATAGRAM_MAX]) {
    uint32_t size = 0;
    const uint8_t *data = get_bytes(call_with(client, "transmit", now_ns), &size);
    assert_true(size <= LOCKSTEP_DATAGRAM_MAX);
    memcpy(datagram, data, size);
    return size;
}

lockstep_status lockstep_local_pump(lockstep_client *client, uint64_t now_ns) {
    return get_status(call_with(client, "pump", now_ns));
}

uint64_t lockstep_client_deadline_ns(const lockstep_client *client) {
    return client->deadline_ns;
}

uint32_t lockstep_client_path_generation(const lockstep_client *client) {
    return client->path_generation;
}

/* Asks only when the generation has risen, so a client that changes its relay at another time fails. */
const lockstep_relay *lockstep_client_relay(const lockstep_client *client) {
    lockstep_client *self = client->self;
    if (self->relay_generation != self->path_generation) {
        reply *answer = call(client, "relay", RELAY);
        self->relay_generation = self->path_generation;
        self->relay.address = get_text(answer);
        self->relay.websocket = get_text(answer);
    }
    return self->relay.address && self->relay.address[0] ? &self->relay : NULL;
}

void lockstep_client_set_path(lockstep_client *client, uint64_t now_ns, lockstep_path_kind path) {
    call_begin("set_path", client->number);
    put_number(now_ns);
    put_number(path);
    finish(client, SCRATCH);
}

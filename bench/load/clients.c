/* lockstep-bench load: a crowd of the library's own clients. */
#include <lockstep/client.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "address.h"
#include "load.h"
#include "port.h"

/* Offsets in a datagram, from docs/protocol.md. */
#define TYPE_AT 1
#define TYPE_DATA 5
#define CONNECTION_AT 6

#define HELD_MAX 496

/* Like a game, a player runs its client once a tick, and a datagram waits here until then with its arrival
 * time. Among thousands of clients, loading one into the cache costs more than running it. */
typedef struct player {
    lockstep_client *client;
    uint64_t first_sequence; /* the seat's count at its first input; lower ones are an earlier player's */
    uint64_t held_ns;
    size_t held_size;
    uint8_t held[HELD_MAX];
} player;

static lockstep_client *client_of(const bench_member *member) {
    return ((const player *)member->self)->client;
}

/* Each run has rooms of its own, so several can share a relay. */
static uint16_t run_id;

static void name_room(const bench_member *member, char *name, size_t capacity) {
    const char *pattern = member->plan->rooms;
    const char *star = strchr(pattern, '*');
    if (star) {
        snprintf(name, capacity, "%.*s%04x-%u%s", (int)(star - pattern), pattern, run_id, member->room,
                 star + 1);
    } else {
        snprintf(name, capacity, "%s", pattern);
    }
}

static bool open_client(bench_member *member, const struct addrinfo *server) {
    (void)server;
    char room[2 * LOCKSTEP_NAME_MAX];
    char name[24];
    name_room(member, room, sizeof room);
    snprintf(name, sizeof name, "member-%u", member->place);
    lockstep_client_options options = lockstep_client_defaults();
    options.room = room;
    options.player = name;
    options.platform = "lockstep-bench";
    options.spectate = member->place >= member->plan->room_size;
    options.reconnect_timeout_ms = 30000;
    player *self = calloc(1, sizeof *self);
    lockstep_status status = self ? lockstep_client_create(&options, &self->client) : LOCKSTEP_ERROR_MEMORY;
    if (status != LOCKSTEP_OK) {
        free(self);
        return bench_fail("cannot join \"%s\": %s", room, lockstep_status_text(status));
    }
    self->first_sequence = UINT64_MAX;
    member->self = self;
    lockstep_client_set_ready(self->client, true);
    return true;
}

static void take_event(bench_member *member, const lockstep_event *event) {
    if (event->type == LOCKSTEP_EVENT_JOINED) {
        member->seat = (uint32_t)event->seat;
        bench_member_joined(member);
        if (lockstep_client_seat_count(client_of(member)) != member->plan->room_size) {
            bench_member_gone(member, "its room's seats differ from --room-size", "", false);
        }
    } else if (event->type == LOCKSTEP_EVENT_STARTED && member->stage == BENCH_JOINED) {
        bench_member_started(member, event->match->tick_rate);
    } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
        bool needs_pattern =
            event->reason == LOCKSTEP_REASON_UNKNOWN_ROOM || event->reason == LOCKSTEP_REASON_TOKEN_REQUIRED;
        const char *hint =
            event->reason == LOCKSTEP_REASON_ROOM_FULL ? "; has it fewer seats than --room-size?" : "";
        bench_member_gone(member, lockstep_reason_text(event->reason),
                          needs_pattern ? "; the relay needs an open pattern for --rooms (see --help)" : hint,
                          event->reason == LOCKSTEP_REASON_SERVER_FULL);
    }
}

static void take_frame(bench_member *member, uint64_t now_ns, const lockstep_frame *frame) {
    uint64_t first = ((const player *)member->self)->first_sequence;
    bench_member_got_frame(member, now_ns, frame->number);
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        if (input->seat == member->seat && input->sequence >= first && input->size == BENCH_INPUT_SIZE) {
            bench_member_got_echo(member, now_ns, input->sequence - first + 1, input->data);
        }
    }
    if (frame->hash_due) {
        lockstep_client_report_hash(client_of(member), frame->number, frame->number);
    }
}

static void poll_client(bench_member *member, uint64_t now_ns) {
    lockstep_client *client = client_of(member);
    for (const lockstep_event *event = NULL; (event = lockstep_client_poll(client));) {
        take_event(member, event);
    }
    for (const lockstep_frame *frame = NULL;
         member->stage == BENCH_PLAYING && (frame = lockstep_client_next_frame(client));) {
        take_frame(member, now_ns, frame);
    }
}

static void hand_over_held(bench_member *member) {
    player *self = member->self;
    if (self->held_size > 0) {
        lockstep_client_receive(self->client, self->held_ns, self->held, self->held_size);
        self->held_size = 0;
        poll_client(member, self->held_ns);
    }
}

/* False for a datagram of the handshake. */
static bool read_connection(const uint8_t *datagram, size_t size, uint32_t *connection) {
    bool is_data = size >= CONNECTION_AT + sizeof *connection && datagram[TYPE_AT] == TYPE_DATA;
    return is_data && memcpy(connection, datagram + CONNECTION_AT, sizeof *connection);
}

static void transmit(bench_member *member, uint64_t now_ns) {
    lockstep_client *client = client_of(member);
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    uint64_t due_ns = 0;
    for (size_t size = 0; due_ns <= now_ns && (size = lockstep_client_transmit(client, now_ns, datagram)) > 0;
         due_ns = lockstep_client_deadline_ns(client)) {
        uint32_t connection = 0;
        if (read_connection(datagram, size, &connection)) {
            bench_member_set_key(member, connection);
        }
        const lockstep_relay *relay = lockstep_client_relay(client);
        const struct addrinfo *to = relay ? bench_look_up_relay(relay->address) : NULL;
        if (relay && (!to || to->ai_family != member->port->server->ai_family)) {
            bench_member_gone(member, "it is sent to a relay that its socket cannot reach", "", false);
            return;
        }
        bench_port_send(member->port, to, datagram, size);
    }
    bench_member_set_due(member, due_ns > now_ns ? due_ns : lockstep_client_deadline_ns(client));
}

static void run_client(bench_member *member, uint64_t now_ns) {
    hand_over_held(member);
    transmit(member, now_ns);
    poll_client(member, now_ns);
}

static bool offer(bench_member *member, uint64_t now_ns, const uint8_t *datagram, size_t size) {
    hand_over_held(member);
    bool is_taken = lockstep_client_receive(client_of(member), now_ns, datagram, size);
    if (is_taken) {
        run_client(member, now_ns);
    }
    return is_taken;
}

/* A handshake's answer has no connection id, so each client on the port is asked whether it is its own. */
static void take_datagram(bench_port *port, uint64_t now_ns, const uint8_t *datagram, size_t size) {
    uint32_t connection = 0;
    if (!read_connection(datagram, size, &connection)) {
        for (bench_member *member = port->members; member < port->members + port->count; member++) {
            if (member->self && offer(member, now_ns, datagram, size)) {
                return;
            }
        }
        return;
    }
    bench_member *member = bench_port_find(port, connection);
    if (!member) {
        return;
    }
    player *self = member->self;
    bool has_turns = member->stage == BENCH_PLAYING && member->place < member->plan->room_size;
    if (has_turns && self->held_size == 0 && size <= HELD_MAX) {
        memcpy(self->held, datagram, size);
        self->held_size = size;
        self->held_ns = now_ns;
    } else {
        offer(member, now_ns, datagram, size);
    }
}

static void read_port(bench_port *port, uint64_t now_ns) {
    bench_port_receive(port, now_ns, take_datagram);
}

static bool send_input(bench_member *member, uint64_t now_ns, uint64_t sequence,
                       const uint8_t input[BENCH_INPUT_SIZE]) {
    player *self = member->self;
    hand_over_held(member);
    lockstep_status status = lockstep_client_send(self->client, input, BENCH_INPUT_SIZE,
                                                  sequence == 1 ? &self->first_sequence : NULL);
    transmit(member, now_ns);
    return status == LOCKSTEP_OK;
}

static void leave(bench_member *member) {
    if (member->self) {
        hand_over_held(member);
        lockstep_client_leave(client_of(member));
    }
}

static void close_client(bench_member *member) {
    if (member->self) {
        lockstep_client_destroy(client_of(member));
        free(member->self);
    }
}

static int run(int argc, char **argv) {
    static const bench_protocol protocol = {.open_port = bench_port_open,
                                            .read = read_port,
                                            .flush = bench_port_flush,
                                            .close_port = bench_port_close,
                                            .open = open_client,
                                            .run = run_client,
                                            .send = send_input,
                                            .leave = leave,
                                            .close = close_client};
    if (getrandom(&run_id, sizeof run_id, 0) < 0) {
        run_id = (uint16_t)getpid();
    }
    return bench_load(&protocol, argc, argv);
}

const bench_command bench_load_command = {
    .name = "load", .summary = "play thousands of real clients on a relay, to size its host", .run = run};

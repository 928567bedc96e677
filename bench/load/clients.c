/* lockstep-bench load: a crowd of the library's own clients. */
#include <lockstep/client.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "load.h"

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
    char room[2 * LOCKSTEP_NAME_MAX];
    char player[24];
    name_room(member, room, sizeof room);
    snprintf(player, sizeof player, "member-%u", member->place);
    lockstep_client_options options = lockstep_client_defaults();
    options.room = room;
    options.player = player;
    options.platform = "lockstep-bench";
    options.spectate = member->place >= member->plan->room_size;
    options.reconnect_timeout_ms = 30000;
    lockstep_client *client = NULL;
    lockstep_status status = lockstep_client_create(&options, &client);
    if (status != LOCKSTEP_OK) {
        return bench_fail("cannot join \"%s\": %s", room, lockstep_status_text(status));
    }
    member->self = client;
    lockstep_client_set_ready(client, true);
    return bench_member_connect(member, server);
}

static void take_event(bench_member *member, const lockstep_event *event) {
    if (event->type == LOCKSTEP_EVENT_JOINED) {
        member->seat = (uint32_t)event->seat;
        bench_member_joined(member);
        if (lockstep_client_seat_count(member->self) != member->plan->room_size) {
            bench_member_gone(member, "its room's seats differ from --room-size", "", false);
        }
    } else if (event->type == LOCKSTEP_EVENT_STARTED && member->stage == BENCH_JOINED) {
        bench_member_started(member, event->match->tick_rate);
    } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
        bool needs_pattern =
            event->reason == LOCKSTEP_REASON_UNKNOWN_ROOM || event->reason == LOCKSTEP_REASON_TOKEN_REQUIRED;
        bench_member_gone(member, lockstep_reason_text(event->reason),
                          needs_pattern ? "; the relay needs an open pattern for --rooms (see --help)" : "",
                          event->reason == LOCKSTEP_REASON_SERVER_FULL);
    }
}

static void take_frame(bench_member *member, uint64_t now_ns, const lockstep_frame *frame) {
    bench_member_got_frame(member, now_ns, frame->number);
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        if (input->seat == member->seat && input->size == BENCH_INPUT_SIZE) {
            bench_member_got_echo(member, now_ns, input->data);
        }
    }
    if (frame->hash_due) {
        lockstep_client_report_hash(member->self, frame->number, frame->number);
    }
}

static uint64_t transmit(bench_member *member, uint64_t now_ns) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    for (size_t size = 0; (size = lockstep_client_transmit(member->self, now_ns, datagram)) > 0;) {
        send(member->descriptor, datagram, size, 0);
        bench_member_count_traffic(member, false, 1, size);
    }
    for (const lockstep_event *event = NULL; (event = lockstep_client_poll(member->self));) {
        take_event(member, event);
    }
    for (const lockstep_frame *frame = NULL;
         member->stage == BENCH_PLAYING && (frame = lockstep_client_next_frame(member->self));) {
        take_frame(member, now_ns, frame);
    }
    return lockstep_client_deadline(member->self);
}

/* One datagram a call: a second is rare, and asking for it would double the system calls. */
static uint64_t run_client(bench_member *member, uint64_t now_ns, bool is_readable) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    ssize_t size = is_readable ? recv(member->descriptor, datagram, sizeof datagram, 0) : -1;
    if (size >= 0) {
        bench_member_count_traffic(member, true, 1, (size_t)size);
        lockstep_client_receive(member->self, now_ns, datagram, (size_t)size);
    }
    return transmit(member, now_ns);
}

/* One that the client turns down counts as sent and lost. */
static uint64_t send_input(bench_member *member, uint64_t now_ns, const uint8_t input[BENCH_INPUT_SIZE]) {
    lockstep_client_send(member->self, input, BENCH_INPUT_SIZE, NULL);
    return transmit(member, now_ns);
}

static void leave(bench_member *member) {
    if (member->self) {
        lockstep_client_leave(member->self);
    }
}

static void close_client(bench_member *member) {
    lockstep_client_destroy(member->self);
    close(member->descriptor);
}

static int run(int argc, char **argv) {
    static const bench_protocol protocol = {open_client, run_client, send_input, leave, close_client};
    if (getrandom(&run_id, sizeof run_id, 0) < 0) {
        run_id = (uint16_t)getpid();
    }
    return bench_load(&protocol, argc, argv);
}

const bench_command bench_load_command = {
    .name = "load", .summary = "play thousands of real clients on a relay, to size its host", .run = run};

#include "compat/scene.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "compat/story.h"
#include "relay/net/cookie.h"
#include "relay/shard.h"
#include "testing.h"

#define SEATS 2
#define ONE_WAY_MS 100
#define LENGTH_MS 8000
#define UNIX_START_S UINT64_C(1800000000)
#define SECRET "a test value, which protects nothing"
/* Of {"sub":"alice","room":"duel","exp":1800003600,"team":3,"data":"rank 7"}. */
#define ALICES_TOKEN                                                                                         \
    "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiJhbGljZSIsInJvb20iOiJkdWVsIiwiZXhwIjoxODAwM"             \
    "DAzNjAwLCJ0ZWFtIjozLCJkYXRhIjoicmFuayA3In0.CXf0GUml8tUUYvDABcYzSFDnKfZWgcIsn1uUWmbvGDs"

typedef struct flight {
    uint32_t arrival_ms;
    bool upward;
    uint32_t seat;
    size_t size;
    uint8_t data[LOCKSTEP_DATAGRAM_MAX];
} flight;

typedef struct scene {
    scene_options options;
    uint32_t now_ms;
    ls_buffer flights; /* in order of arrival */
    ls_shard *relay;
    ls_buffer jobs; /* ls_job, not yet completed */
    ls_buffer replay;
    lockstep_client *clients[SEATS];
    FILE *stories[SEATS];
} scene;

/* ---- In place of chance, by the linker's --wrap ---- */

static uint32_t acting_seat;

__typeof__(ls_random_fill) __wrap_ls_random_fill;
__typeof__(ls_random_nonzero) __wrap_ls_random_nonzero;
__typeof__(ls_cookie_valid) __wrap_ls_cookie_valid;

void __wrap_ls_random_fill(ls_random *random, void *out, size_t size) {
    (void)random;
    memset(out, 0x5a, size);
}

/* The two connections need an id each. */
uint64_t __wrap_ls_random_nonzero(ls_random *random) {
    (void)random;
    return 1000 + acting_seat;
}

bool __wrap_ls_cookie_valid(const ls_shard *shard, const ls_path *path,
                            const uint8_t cookie[LS_COOKIE_SIZE]) {
    (void)shard, (void)path, (void)cookie;
    return true;
}

/* ---- The network and the tape ---- */

static ls_instant instant(const scene *self) {
    return (ls_instant){LS_HOUR + self->now_ms * LS_MS, UNIX_START_S * LS_SECOND + self->now_ms * LS_MS};
}

/* A tape does not listen, so only a recording carries anything. */
static void launch(scene *self, bool upward, uint32_t seat, ls_bytes datagram) {
    if (!self->options.clients_story || !self->options.relay_story) {
        return;
    }
    flight sent = {self->now_ms + ONE_WAY_MS, upward, seat, datagram.size, {0}};
    memcpy(sent.data, datagram.data, datagram.size);
    assert_true(ls_buffer_append(&self->flights, &sent, sizeof sent));
    char hex[2 * LOCKSTEP_DATAGRAM_MAX + 1];
    fprintf(self->options.tape, "%u %s %u %s\n", sent.arrival_ms, upward ? "up" : "down", seat,
            sodium_bin2hex(hex, sizeof hex, sent.data, sent.size));
}

static void load_tape(scene *self, bool upward) {
    char line[3 * LOCKSTEP_DATAGRAM_MAX];
    while (fgets(line, sizeof line, self->options.tape)) {
        char *rest = line;
        flight read = {.arrival_ms = (uint32_t)strtoul(line, &rest, 10),
                       .upward = strstr(line, " up ") != NULL};
        read.seat = (uint32_t)strtoul(rest + strlen(read.upward ? " up" : " down"), &rest, 10);
        assert_int_equal(
            sodium_hex2bin(read.data, sizeof read.data, rest, strlen(rest), " \n", &read.size, NULL), 0);
        assert_true(read.seat < SEATS);
        assert_true(read.upward != upward || ls_buffer_append(&self->flights, &read, sizeof read));
    }
}

static void land_flights(scene *self) {
    while (self->flights.size > 0 && LS_ITEMS(&self->flights, flight)->arrival_ms <= self->now_ms) {
        flight landed = *LS_ITEMS(&self->flights, flight);
        ls_buffer_consume(&self->flights, sizeof landed);
        acting_seat = landed.seat;
        if (landed.upward) {
            ls_path from = {.remote = {0xfd, [15] = 1}, .remote_port = (uint16_t)(1 + landed.seat)};
            ls_shard_receive(self->relay, instant(self), &from, (ls_bytes){landed.data, landed.size});
        } else {
            lockstep_client_receive(self->clients[landed.seat], instant(self).ns, landed.data, landed.size);
            story_tell(self->stories[landed.seat], self->clients[landed.seat]);
        }
    }
}

/* ---- The relay ---- */

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    launch(context, false, path->remote_port - 1U, datagram);
}

static void on_notice(void *context, const ls_notice *notice) {
    (void)context, (void)notice;
}

/* Takes the replay straight from what is written to the write-ahead log. */
static bool on_submit(void *context, const ls_job *job) {
    scene *self = context;
    assert_int_not_equal(job->type, LS_JOB_READ);
    ls_wal_reader reader = ls_wal_reader_of(job->data, job->offset == 0);
    for (ls_wal_entry entry; ls_wal_read(&reader, &entry);) {
        if (entry.target == LS_TARGET_REPLAY) {
            assert_int_equal(entry.offset, self->replay.size);
            assert_true(ls_buffer_append(&self->replay, entry.data.data, entry.data.size));
        }
    }
    return ls_buffer_append(&self->jobs, job, sizeof *job);
}

static ls_shard *create_relay(scene *self) {
    static ls_room_settings room;
    static ls_relay_settings settings;
    static const ls_secrets secrets = {
        .tokens = {{SECRET, sizeof SECRET - 1}}, .token_count = 1, .ticket = {SECRET, sizeof SECRET - 1}};
    room = ls_room_defaults();
    ls_label_copy(room.name, "duel");
    ls_label_copy(room.metadata, "delta");
    room.access = LS_ACCESS_OPEN;
    room.players = SEATS;
    room.tick_rate = 10;
    room.hash_interval = 10;
    room.max_speed = 2 * LOCKSTEP_SPEED_NORMAL;
    room.seed = (ls_seed){true, UINT64_MAX - 1};
    settings = ls_relay_defaults();
    settings.rooms = &room;
    settings.room_count = 1;
    return ls_shard_create(&settings, &secrets, (uint8_t[LS_SEED_SIZE]){0},
                           (ls_shard_output){self, on_send, on_notice, on_submit, NULL});
}

static void run_relay(scene *self) {
    ls_shard_run(self->relay, instant(self));
    while (self->jobs.size > 0) {
        ls_job done = *LS_ITEMS(&self->jobs, ls_job);
        ls_buffer_consume(&self->jobs, sizeof done);
        ls_shard_complete(self->relay, instant(self), &done, true);
    }
    ls_shard_run(self->relay, instant(self));
}

/* ---- The clients ---- */

static void join(scene *self, uint32_t seat, const char *player, const char *token, const char *choice) {
    lockstep_client_options options = lockstep_client_defaults();
    options.room = "duel";
    options.player = player;
    options.token = token;
    options.game_version = "fixture 1";
    options.platform = "tape";
    acting_seat = seat;
    assert_int_equal(lockstep_client_create(&options, &self->clients[seat]), LOCKSTEP_OK);
    assert_int_equal(lockstep_client_set_choice(self->clients[seat], choice, strlen(choice)), LOCKSTEP_OK);
    lockstep_client_set_ready(self->clients[seat], true);
}

static lockstep_status send_large_input(lockstep_client *client) {
    uint8_t input[LOCKSTEP_DATAGRAM_MAX + 100];
    for (size_t i = 0; i < sizeof input; i++) {
        input[i] = (uint8_t)(i % 251);
    }
    return lockstep_client_send_labelled(client, UINT32_MAX, input, sizeof input, NULL);
}

/* Every tape was recorded to this script, so it can never change. Its steps are far enough apart to keep
 * their order. */
static lockstep_status follow_script(scene *self) {
    lockstep_client *alice = self->clients[0];
    lockstep_client *bob = self->clients[1];
    switch (self->now_ms) {
    case 0:
        join(self, 0, NULL, ALICES_TOKEN, "archer");
        return LOCKSTEP_OK;
    case 400:
        join(self, 1, "鲍勃", NULL, "knight");
        return LOCKSTEP_OK;
    case 1600:
        return lockstep_client_send_labelled(alice, 3, "move", 4, NULL);
    case 2000:
        return lockstep_client_send_labelled(bob, 1000, "", 0, NULL);
    case 2400:
        return send_large_input(alice);
    case 2800:
        return lockstep_client_send_message(bob, LOCKSTEP_TO_SEAT, 0, "hello", 5);
    case 3200:
        return lockstep_client_kick(alice, 1);
    case 3600:
        return lockstep_client_pause(bob);
    case 4000:
        return lockstep_client_resume(bob);
    case 4400:
        return lockstep_client_set_speed(alice, 1250);
    case 4800:
        return lockstep_client_report_result(alice, "a draw", 6);
    case 5200:
        return lockstep_client_report_result(bob, "a draw", 6);
    default:
        return LOCKSTEP_OK;
    }
}

static void run_clients(scene *self) {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    for (uint32_t seat = 0; seat < SEATS && self->clients[seat]; seat++) {
        for (size_t size;
             (size = lockstep_client_transmit(self->clients[seat], instant(self).ns, datagram));) {
            launch(self, true, seat, (ls_bytes){datagram, size});
        }
        story_tell(self->stories[seat], self->clients[seat]);
    }
}

void scene_play(scene_options options) {
    scene self = {.options = options};
    char *stories[SEATS] = {NULL};
    size_t story_sizes[SEATS];
    for (uint32_t seat = 0; seat < SEATS; seat++) {
        self.stories[seat] = open_memstream(&stories[seat], &story_sizes[seat]);
    }
    self.relay = options.relay_story ? create_relay(&self) : NULL;
    if (!options.clients_story || !options.relay_story) {
        load_tape(&self, self.relay != NULL);
    }

    for (; self.now_ms < LENGTH_MS; self.now_ms++) {
        land_flights(&self);
        if (options.clients_story) {
            assert_int_equal(follow_script(&self), LOCKSTEP_OK);
        }
        if (self.now_ms % options.pace_ms == 0) {
            run_clients(&self);
            if (self.relay) {
                run_relay(&self);
            }
        }
    }

    for (uint32_t seat = 0; seat < SEATS; seat++) {
        fclose(self.stories[seat]);
        if (options.clients_story) {
            fputs(stories[seat], options.clients_story);
        }
        free(stories[seat]);
        lockstep_client_destroy(self.clients[seat]);
    }
    if (self.relay) {
        story_tell_replay(options.relay_story, self.replay.data, self.replay.size);
    }
    ls_shard_destroy(self.relay);
    ls_buffer_free(&self.flights);
    ls_buffer_free(&self.jobs);
    ls_buffer_free(&self.replay);
}

/* lockstep-bench memory: whether the daemon's anonymous memory grows with a recorded match's length. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "inputs.h"
#include "player.h"
#include "server.h"

#define TARGET_RATIO 1.1
#define PLAYERS 10
#define INPUT_OVERHEAD 1 /* bytes of log, about: its seat, length and client_frame, compressed */
#define MINUTE_LOG_SIZE (60 * 30 * PLAYERS * (8 + INPUT_OVERHEAD))
#define INPUT_SIZE 256
#define TIMEOUT_NS (60 * BENCH_SECOND) /* without a frame */

static const char room[] = "  - {name: long, players: 10, tick_rate: 240, access: open}\n";

static const char usage[] =
    "Usage: lockstep-bench memory [--minutes M] [--json]\n"
    "\n"
    "Compares the RssAnon of the lockstepd beside this program after a tenth of a recorded match and after\n"
    "all of it. The match's log is as large as that of 10 players who each send 8 random bytes a tick at\n"
    "30 Hz, but it is played at 240 Hz with 256-byte random inputs: about 230 times as fast, in a 29th of\n"
    "the frames. The target is a ratio within 1.1.\n"
    "\n"
    "  --minutes M  the length of the match that it stands for (default 120, which takes about 35 s)\n"
    "  --json       print the result as one line of JSON\n";

typedef struct sample {
    uint64_t frames;
    uint64_t log_size;
    uint64_t anonymous_kib;
} sample;

static bool join_all(bench_player *players, const char *address) {
    for (unsigned i = 0; i < PLAYERS; i++) {
        char name[16];
        snprintf(name, sizeof name, "player-%u", i);
        lockstep_client_options options = lockstep_client_defaults();
        options.room = "long";
        options.player = name;
        if (!bench_player_open(&players[i], address, &options)) {
            return false;
        }
        lockstep_client_set_ready(players[i].client, true);
    }
    return true;
}

/* Answers each frame with an input that the relay cannot compress, and adds the frames to *seen. */
static void play_frames(bench_player *player, sample *seen) {
    static uint64_t random_state;
    bench_player_pump(player);
    for (const lockstep_frame *frame = NULL; (frame = lockstep_client_next_frame(player->client));) {
        uint8_t input[INPUT_SIZE];
        bench_fill_random(&random_state, input, sizeof input);
        lockstep_client_send(player->client, input, sizeof input, NULL);
        if (frame->hash_due) {
            lockstep_client_report_hash(player->client, frame->number, frame->number);
        }
        seen->frames++;
        seen->log_size += (uint64_t)frame->input_count * (INPUT_SIZE + INPUT_OVERHEAD);
    }
}

static bool play_until(bench_player *players, uint64_t log_size, sample *seen) {
    uint64_t heard_ns = lockstep_now_ns();
    while (seen->log_size < log_size) {
        uint64_t frames_before = seen->frames;
        lockstep_socket_wait(players[0].socket, 2 * BENCH_MS);
        for (size_t i = 0; i < PLAYERS; i++) {
            play_frames(&players[i], i == 0 ? seen : &(sample){0});
            if (bench_interrupted || players[i].closed_for || lockstep_now_ns() - heard_ns > TIMEOUT_NS) {
                return bench_player_fail(&players[i]);
            }
        }
        heard_ns = seen->frames > frames_before ? lockstep_now_ns() : heard_ns;
    }
    return true;
}

static bool measure(unsigned long minutes, sample *early, sample *late) {
    bench_server server;
    bench_player players[PLAYERS] = {0};
    uint64_t log_size = (uint64_t)minutes * MINUTE_LOG_SIZE;
    bool measured = bench_server_start(&server, room) && join_all(players, server.address) &&
                    play_until(players, log_size / 10, early) &&
                    bench_server_anonymous_kib(&server, &early->anonymous_kib);
    *late = *early;
    measured = measured && play_until(players, log_size, late) &&
               bench_server_anonymous_kib(&server, &late->anonymous_kib) &&
               (!bench_server_has_logged(&server, " warning unrecorded ") ||
                bench_fail("the disk was too slow, and the match went on unrecorded"));
    for (size_t i = 0; i < PLAYERS; i++) {
        bench_player_close(&players[i]);
    }
    return bench_server_stop(&server) && measured;
}

static void print_sample(const char *key, const sample *taken, bool json) {
    double minutes = (double)taken->log_size / MINUTE_LOG_SIZE;
    if (json) {
        printf("\"%s\":{\"minutes\":%.1f,\"log_bytes\":%" PRIu64 ",\"frames\":%" PRIu64
               ",\"rss_anon_kib\":%" PRIu64 "},",
               key, minutes, taken->log_size, taken->frames, taken->anonymous_kib);
    } else {
        printf("%6.1f min %12" PRIu64 " %8" PRIu64 " %8" PRIu64 " KiB\n", minutes, taken->log_size,
               taken->frames, taken->anonymous_kib);
    }
}

static int run(int argc, char **argv) {
    bench_options options = {.usage = usage, .number_name = "minutes", .number_max = 1440, .number = 120};
    int status = bench_read_options(&options, argc, argv);
    if (status != BENCH_GO_ON) {
        return status;
    }
    sample early = {0};
    sample late = {0};
    if (!measure(options.number, &early, &late)) {
        return BENCH_EXIT_FAILED;
    }
    double ratio = (double)late.anonymous_kib / (double)early.anonymous_kib;
    bool met = ratio <= TARGET_RATIO;
    fputs(options.json ? "{\"inputs\":\"random\","
                       : "inputs: random\nstands for    log bytes   frames      RssAnon\n",
          stdout);
    print_sample("early", &early, options.json);
    print_sample("late", &late, options.json);
    if (options.json) {
        printf("\"ratio\":%.4f,\"target_ratio\":%g,\"met\":%s}\n", ratio, TARGET_RATIO,
               met ? "true" : "false");
    } else {
        printf("ratio %.3f; target, within %g: %s\n", ratio, TARGET_RATIO, met ? "met" : "MISSED");
    }
    return met ? EXIT_SUCCESS : BENCH_EXIT_MISSED;
}

const bench_command bench_memory_command = {
    .name = "memory", .summary = "whether the daemon's memory grows with a match's length", .run = run};

#include "load.h"

#include <inttypes.h>
#include <lockstep/api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEMBERS_MAX 60000
#define BUSY_CPU_SHARE 0.97
#define LATE_MS 10

static const char usage[] =
    "Usage: lockstep-bench load HOST:PORT [OPTION]...\n"
    "\n"
    "Plays real matches on a relay of yours, to size its host. Each player sends an 8-byte input every\n"
    "tick, and it measures from three seconds after all have joined. The relay needs an open pattern with\n"
    "as many seats, such as {name: bench-*, players: 10, access: open}, and for a load from another host\n"
    "a server.max_address_share of 1. This program needs about as much CPU as the relay, so run one for\n"
    "each worker. It exits 1 if an input was lost, a member was refused, or it fell behind itself.\n"
    "\n"
    "  --rooms PATTERN  the rooms' names; the * becomes each one's own (default bench-*)\n"
    "  --players N      in all (default 100)\n"
    "  --room-size N    players in each room (default 10)\n"
    "  --spectators N   in each room (default 0)\n"
    "  --seconds S      how long to measure (default 10)\n"
    "  --inputs KIND    random (default): incompressible, so the most bytes that 8-byte inputs take\n"
    "                   freedoom: people's recorded play, 4 bytes and 4 zeros, from the package freedoom\n"
    "                   or from the WAD files in $LOCKSTEP_FREEDOOM_DIR\n"
    "  --json           print the result as one line of JSON\n";

static int read_plan(bench_plan *plan, int argc, char **argv) {
    bench_option options[] = {{"players", .min = 1, .max = MEMBERS_MAX, .number = 100},
                              {"room-size", .min = 1, .max = LOCKSTEP_SEATS_MAX, .number = 10},
                              {"spectators", .max = 1000},
                              {"seconds", .min = 1, .max = 86400, .number = 10},
                              {"rooms", .text = "bench-*"},
                              {"inputs", .text = "random"}};
    bench_line line = {usage, options, BENCH_COUNT(options), .operand_name = "HOST:PORT"};
    int status = bench_read_line(&line, argc, argv);
    if (status != BENCH_GO_ON) {
        return status;
    }
    *plan = (bench_plan){.address = line.operand,
                         .rooms = options[4].text,
                         .players = (uint32_t)options[0].number,
                         .room_size = (uint32_t)options[1].number,
                         .spectators = (uint32_t)options[2].number,
                         .seconds = (uint32_t)options[3].number,
                         .json = line.json,
                         .inputs_name = options[5].text};
    uint32_t rooms = plan->players / plan->room_size;
    if (rooms * plan->room_size != plan->players) {
        bench_fail("%u players do not fill rooms of %u", plan->players, plan->room_size);
    } else if (rooms > 1 && !strchr(plan->rooms, '*')) {
        bench_fail("%u rooms need a * in --rooms", rooms);
    } else if (plan->players + rooms * plan->spectators > MEMBERS_MAX) {
        bench_fail("one process plays up to %d members", MEMBERS_MAX);
    } else if (strcmp(plan->inputs_name, "freedoom") != 0 && strcmp(plan->inputs_name, "random") != 0) {
        bench_fail("--inputs takes freedoom or random");
    } else {
        return BENCH_GO_ON;
    }
    return BENCH_EXIT_USAGE;
}

static bool read_inputs(bench_plan *plan) {
    char problem[BENCH_FREEDOOM_PROBLEM_SIZE];
    return strcmp(plan->inputs_name, "random") == 0 || bench_inputs_use_freedoom(&plan->inputs, problem) ||
           bench_fail("%s", problem);
}

static bool is_bottleneck(const bench_tally *tally) {
    return tally->cpu_share > BUSY_CPU_SHARE || bench_spread_ms(&tally->lateness, 99) > LATE_MS;
}

static void print_spread(const char *name, const bench_spread *spread, bool json) {
    printf(json ? "\"%s\":{\"p50\":%.2f,\"p99\":%.2f,\"max\":%.2f},"
                : "%-16s median %.2f ms, p99 %.2f ms, most %.2f ms\n",
           name, bench_spread_ms(spread, 50), bench_spread_ms(spread, 99), bench_spread_ms(spread, 100));
}

static void print_json(const bench_plan *plan, const bench_tally *tally) {
    printf("{\"players\":%u,\"spectators\":%u,\"refused\":%u,\"tick_rate\":%u,\"seconds\":%u,",
           tally->players, tally->spectators, tally->refused, tally->tick_rate, plan->seconds);
    printf("\"inputs\":\"%s\",", plan->inputs_name);
    printf("\"inputs_sent\":%" PRIu64 ",\"inputs_echoed\":%" PRIu64 ",\"inputs_misplaced\":%" PRIu64
           ",\"frames\":%" PRIu64 ",",
           tally->inputs_sent, tally->inputs_echoed, tally->inputs_misplaced, tally->frames);
    print_spread("input_delay_ms", &tally->delay, true);
    print_spread("frame_jitter_ms", &tally->jitter, true);
    print_spread("longest_gap_ms", &tally->gap, true);
    print_spread("own_lateness_ms", &tally->lateness, true);
    printf("\"bytes_up\":%" PRIu64 ",\"bytes_down\":%" PRIu64 ",\"datagrams_up\":%" PRIu64
           ",\"datagrams_down\":%" PRIu64 ",\"own_cpu\":%.3f,\"bottleneck\":%s}\n",
           tally->up.bytes, tally->down.bytes, tally->up.datagrams, tally->down.datagrams, tally->cpu_share,
           is_bottleneck(tally) ? "true" : "false");
}

static void print_traffic(const char *name, const bench_plan *plan, const bench_tally *tally,
                          bench_traffic traffic) {
    double ticks = (double)(tally->players + tally->spectators) * tally->tick_rate * plan->seconds;
    printf("%-16s %.1f Mbit/s; for each member and tick, %.0f bytes in %.2f datagrams, with headers\n", name,
           (double)traffic.bytes * 8 / 1e6 / plan->seconds, (double)traffic.bytes / ticks,
           (double)traffic.datagrams / ticks);
}

static void print_text(const bench_plan *plan, const bench_tally *tally) {
    printf("%u players and %u spectators at %u Hz for %u s; %u refused as server_full\n", tally->players,
           tally->spectators, tally->tick_rate, plan->seconds, tally->refused);
    printf("%-16s %s: %" PRIu64 " sent, %" PRIu64 " echoed, %" PRIu64 " doubled, out of order or altered\n",
           "inputs", plan->inputs_name, tally->inputs_sent, tally->inputs_echoed, tally->inputs_misplaced);
    print_spread("input to frame", &tally->delay, false);
    print_spread("frame jitter", &tally->jitter, false);
    print_spread("longest gap", &tally->gap, false);
    print_traffic("down", plan, tally, tally->down);
    print_traffic("up", plan, tally, tally->up);
    printf("%-16s %.0f%% of a core; 99%% of its inputs left within %.2f ms of their turn\n", "this program",
           tally->cpu_share * 100, bench_spread_ms(&tally->lateness, 99));
}

int bench_load(const bench_protocol *protocol, int argc, char **argv) {
    static bench_tally tally;
    bench_plan plan;
    int status = read_plan(&plan, argc, argv);
    if (status != BENCH_GO_ON) {
        return status;
    }
    bool has_result = read_inputs(&plan) && bench_crowd_run(&plan, protocol, &tally);
    bench_inputs_free(&plan.inputs);
    if (!has_result) {
        return BENCH_EXIT_FAILED;
    }
    (plan.json ? print_json : print_text)(&plan, &tally);
    if (is_bottleneck(&tally)) {
        bench_fail("this program is itself the bottleneck, so the delays are partly its own: give it a free "
                   "core, or split the players between several");
    }
    bool is_whole = tally.inputs_echoed == tally.inputs_sent && tally.inputs_misplaced == 0;
    return is_whole && tally.refused == 0 && !is_bottleneck(&tally) ? EXIT_SUCCESS : BENCH_EXIT_MISSED;
}

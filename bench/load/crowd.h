/* Many members on one thread, each with a socket of its own. Every player sends one input a tick, at a moment
 * of its own. The protocol is a parameter, so that rival relays get the very same load. */
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include <netdb.h>

#include "command.h"
#include "spread.h"

#define BENCH_INPUT_SIZE 8
#define BENCH_NEVER UINT64_MAX

typedef struct bench_crowd bench_crowd;

typedef struct bench_plan {
    const char *address;
    const char *rooms; /* a name, whose * becomes each room's own */
    uint32_t players;
    uint32_t room_size;
    uint32_t spectators; /* of each room */
    uint32_t seconds;
    bool json;
} bench_plan;

typedef enum bench_stage {
    BENCH_JOINING,
    BENCH_JOINED,
    BENCH_PLAYING,
    BENCH_GONE
} bench_stage;

typedef struct bench_member {
    /* For the protocol to read. */
    bench_crowd *crowd;
    const bench_plan *plan;
    uint32_t room;
    uint32_t place; /* in its room; from room_size on, a spectator's */
    bench_stage stage;

    /* For the protocol to set. */
    void *self;
    int descriptor;
    uint32_t seat;

    /* The crowd's own. */
    uint64_t echoed_ns; /* when its last input that came back was sent */
    int64_t
        earliest[2]; /* of arrival less the frame's number of periods, in this span of frames and the last */
} bench_member;

/* Those that return a time give when `run` is next due, or BENCH_NEVER. */
typedef struct bench_protocol {
    bool (*open)(bench_member *member, const struct addrinfo *server);
    uint64_t (*run)(bench_member *member, uint64_t now_ns, bool is_readable);
    uint64_t (*send)(bench_member *member, uint64_t now_ns, const uint8_t input[BENCH_INPUT_SIZE]);
    void (*leave)(bench_member *member); /* optional; it is run until it is gone */
    void (*close)(bench_member *member);
} bench_protocol;

/* ---- What a protocol tells ---- */

void bench_member_joined(bench_member *member);
void bench_member_started(bench_member *member, uint32_t tick_rate);
void bench_member_got_frame(bench_member *member, uint64_t now_ns, uint32_t number);
void bench_member_got_echo(bench_member *member, uint64_t now_ns, const uint8_t input[BENCH_INPUT_SIZE]);
void bench_member_count_traffic(bench_member *member, bool is_down, uint64_t datagrams, uint64_t bytes);

/* `reason` is a constant. A refusal for being full is counted, and anything else ends the run. */
void bench_member_gone(bench_member *member, const char *reason, const char *advice, bool is_for_being_full);

/* A connected UDP socket that does not block, in member->descriptor. Says why if it fails. */
bool bench_member_connect(bench_member *member, const struct addrinfo *server);

/* ---- A run ---- */

typedef struct bench_traffic {
    uint64_t datagrams;
    uint64_t bytes; /* with the IP and UDP headers */
} bench_traffic;

/* Of the measured seconds, which begin once all have joined and the links have settled. */
typedef struct bench_tally {
    uint32_t players;
    uint32_t spectators;
    uint32_t refused;
    uint32_t tick_rate;
    uint64_t inputs_sent;
    uint64_t inputs_echoed; /* once each, and in order */
    uint64_t inputs_misplaced;
    uint64_t frames;
    bench_traffic up;
    bench_traffic down;
    double cpu_share;
    bench_spread delay;    /* from an input to its frame */
    bench_spread jitter;   /* of a frame, after the earliest that its number could have come */
    bench_spread lateness; /* of the crowd's own inputs */
} bench_tally;

/* Shows its progress on standard error. False, having said why, if there is no result. */
bool bench_crowd_run(const bench_plan *plan, const bench_protocol *protocol, bench_tally *tally);

#endif

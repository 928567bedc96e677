/* Simulates many members on one thread. Every player sends one input a tick, at its own offset in the tick.
 * Members with neighbouring offsets share a socket, as if behind one NAT, which lets them share system calls
 * too. The protocol is a parameter, so that rival relays get exactly the same load. */
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include <netdb.h>

#include "command.h"
#include "pending.h"
#include "spread.h"

#define BENCH_PORT_MEMBERS 128
#define BENCH_NEVER UINT64_MAX

typedef struct bench_crowd bench_crowd;
typedef struct bench_port bench_port;

typedef struct bench_plan {
    const char *address;
    const char *rooms; /* a name, whose * becomes each room's own */
    uint32_t players;
    uint32_t room_size;
    uint32_t spectators; /* of each room */
    uint32_t seconds;
    bool json;
    const char *inputs_name;
    bench_inputs inputs;
} bench_plan;

typedef enum bench_stage {
    BENCH_JOINING,
    BENCH_JOINED,
    BENCH_PLAYING,
    BENCH_GONE
} bench_stage;

typedef struct bench_member {
    /* For the protocol to read. */
    bench_port *port;
    const bench_plan *plan;
    uint32_t room;
    uint32_t place; /* index in its room; room_size or more for a spectator */
    bench_stage stage;

    /* For the protocol to set. */
    void *self; /* NULL until it is open */
    uint32_t seat;

    /* The crowd's own. */
    bench_pending pending;
    uint64_t frame_ns;       /* when its latest frame came */
    uint64_t longest_gap_ns; /* between two of its frames, in the measured time */
    int64_t
        earliest[2]; /* of arrival less the frame's number of periods, in this span of frames and the last */
} bench_member;

/* Counts the players room by room, from 0. */
static inline uint32_t bench_player_number(const bench_member *member) {
    return member->room * member->plan->room_size + member->place;
}

/* A socket, and the members who share it. */
struct bench_port {
    bench_crowd *crowd;
    bench_member *members;
    uint32_t count;

    /* For the protocol to set. */
    void *self;
    int descriptor;
    const struct addrinfo *server;
    bool has_output; /* it wants a flush */
    uint32_t keys[BENCH_PORT_MEMBERS];
};

typedef struct bench_protocol {
    bool (*open_port)(bench_port *port, const struct addrinfo *server);
    void (*read)(bench_port *port, uint64_t now_ns);
    void (*flush)(bench_port *port);
    void (*close_port)(bench_port *port);

    bool (*open)(bench_member *member, const struct addrinfo *server);
    /* Called after `open`, and whenever the member is due. */
    void (*run)(bench_member *member, uint64_t now_ns);
    /* False if the input is refused. It then counts as sent and lost, and the next has its sequence. */
    bool (*send)(bench_member *member, uint64_t now_ns, uint64_t sequence,
                 const uint8_t input[BENCH_INPUT_SIZE]);

    /* Optional. */
    void (*leave)(bench_member *member); /* the member is still run until it is gone */
    void (*close)(bench_member *member);
} bench_protocol;

/* ---- What a protocol tells ---- */

void bench_member_set_due(bench_member *member, uint64_t due_ns);
void bench_member_joined(bench_member *member);
void bench_member_started(bench_member *member, uint32_t tick_rate);
void bench_member_got_frame(bench_member *member, uint64_t now_ns, uint32_t number);
void bench_member_got_echo(bench_member *member, uint64_t now_ns, uint64_t sequence,
                           const uint8_t input[BENCH_INPUT_SIZE]);
void bench_port_count_traffic(bench_port *port, bool is_down, uint64_t datagrams, uint64_t bytes);

/* `reason` is a constant. A refusal for being full is counted, and anything else ends the run. */
void bench_member_gone(bench_member *member, const char *reason, const char *advice, bool is_for_being_full);

/* ---- A run ---- */

typedef struct bench_traffic {
    uint64_t datagrams;
    uint64_t bytes; /* with the IP and UDP headers */
} bench_traffic;

/* Totals for the measured seconds, which begin once all have joined and the links have settled. */
typedef struct bench_tally {
    uint32_t players;
    uint32_t spectators;
    uint32_t refused;
    uint32_t tick_rate;
    uint64_t inputs_sent;
    uint64_t inputs_echoed;    /* once each, and in order */
    uint64_t inputs_misplaced; /* doubled, out of order or altered */
    uint64_t frames;
    bench_traffic up;
    bench_traffic down;
    double cpu_share;
    bench_spread delay;    /* from an input to its frame */
    bench_spread jitter;   /* a frame's delay beyond its earliest possible arrival */
    bench_spread gap;      /* each member's longest wait for a frame */
    bench_spread lateness; /* how late the load generator sent its inputs */
} bench_tally;

/* Shows progress on standard error. Prints the reason and returns false if there is no result. */
bool bench_crowd_run(const bench_plan *plan, const bench_protocol *protocol, bench_tally *tally);

#endif

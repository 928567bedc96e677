/* The real relay and real clients on simulated time, over a seeded network. Every run is held to the contract
 * (contract.c), and a failure names its seed. */
#ifndef TESTS_SIM_WORLD_H
#define TESTS_SIM_WORLD_H

#include "base/seeded.h"
#include "base/timers.h"
#include "relay/relay.h"
#include "sim/pipe.h"
#include "testing.h"
#include "token/token.h"

#define SIM_ROOMS_MAX 8
#define SIM_PLAYERS_MAX 1200
#define SIM_UNIX_START_S UINT64_C(1800000000)

#define SIM_CHECK(world, condition) ((condition) ? (void)0 : sim_fail(world, __FILE__, __LINE__, #condition))

typedef struct sim_world sim_world;
typedef struct sim_player sim_player;
typedef struct sim_history sim_history;

/* An input that a client accepted. */
typedef struct sim_input {
    sim_player *player;
    uint64_t sequence;
    uint32_t size;
    uint64_t sent_ns;
    uint64_t echoed_ns; /* when its sender had its frame; 0 if never */
    bool applied;       /* seen in a frame, by anybody */
    uint32_t frame;
    lockstep_fate fate;
} sim_input;

/* One client process, its game and its link. A test sets the first group, at any time. */
struct sim_player {
    sim_pipe up;
    sim_pipe down;
    uint64_t input_interval_ns; /* 0 sends nothing unasked */
    bool irregular;             /* the interval is only a mean */
    uint32_t input_size;
    uint64_t steer_interval_ns; /* of the latest-value slot */
    uint64_t render_ns;         /* 0 is driven by events; otherwise it does everything once a render */
    uint64_t frozen_until_ns;
    bool hoards; /* takes no frames */
    /* Sees each datagram before the link does; false drops it. */
    bool (*tap)(sim_player *player, bool upward, ls_bytes datagram);
    void *tap_context;

    sim_world *world;
    lockstep_client *client; /* NULL once killed */
    ls_timer timer;
    uint32_t index;
    uint32_t network; /* with the client's path generation, its address */
    ls_buffer inbox;  /* datagrams that wait for it to run */
    uint64_t clock_offset_ns;
    uint64_t next_input_ns;
    uint64_t next_steer_ns;
    uint64_t steered_ns;       /* when it last set the slot */
    uint64_t steer_applied_ns; /* when it had set the last value seen in a frame */
    uint32_t steer_frame;
    uint32_t steers_applied;
    uint32_t try_laters;
    size_t fate_cursor;
    uint64_t last_packet[2]; /* connection and number, each way */
    uint64_t last_arrival_ns[2];

    bool joined;
    int32_t seat;
    sim_history *history;  /* from the start on */
    ls_buffer frame_times; /* uint64_t: when it took each frame */
    uint32_t reconnects;
    bool reconnecting;
    uint32_t end_cause;
    bool closed;
    lockstep_reason reason;
    char detail[LS_DETAIL_MAX + 1];
    uint64_t closed_ns;
};

struct sim_world {
    uint64_t seed;
    uint64_t random;
    uint64_t now_ns;
    uint64_t start_ns;
    ls_timers timers;
    ls_buffer spare_flights;

    ls_room_settings rooms[SIM_ROOMS_MAX];
    ls_relay_settings settings;
    ls_secrets secrets;
    ls_relay *relay; /* NULL while the server is down */
    ls_timer relay_timer;
    uint64_t stalled_until_ns;
    ls_buffer relay_inbox;
    uint32_t notices[LS_NOTICE_MATCH_FAILED + 1];
    uint64_t bytes_to_strangers; /* sent to addresses that no player has */
    uint8_t last_to_stranger[LOCKSTEP_DATAGRAM_MAX];
    bool has_true_labels; /* as a game gives them, for counting bytes; inputs then need 4 bytes to be told
                             apart */
    bool in_product;      /* the product's code is running, not the simulator's */

    sim_player *players[SIM_PLAYERS_MAX];
    uint32_t player_count;
    ls_buffer inputs;    /* sim_input */
    ls_buffer histories; /* sim_history * */
};

/* ---- world.c ---- */

sim_world *sim_create(uint64_t seed);

/* Checks what can only be checked at the end. */
void sim_destroy(sim_world *world);

_Noreturn void sim_fail(const sim_world *world, const char *file, int line, const char *condition);

/* An open room, to be adjusted before anybody joins. */
ls_room_settings *sim_add_room(sim_world *world, const char *name, uint32_t players, uint32_t tick_rate);

void sim_run(sim_world *world, uint64_t duration_ns);

/* Runs in small steps until the condition holds, and fails if that takes too long. */
#define SIM_RUN_UNTIL(world, condition, limit_ns)                                                            \
    for (uint64_t until_ns = (world)->now_ns + (limit_ns); !(condition); sim_run(world, LS_MS)) {            \
        (world)->now_ns < until_ns ? (void)0 : sim_fail(world, __FILE__, __LINE__, "in time: " #condition);  \
    }

/* The server's process is frozen; datagrams wait for it. */
void sim_stall(sim_world *world, uint64_t duration_ns);
void sim_kill_server(sim_world *world);
void sim_stop_server(sim_world *world);
void sim_start_server(sim_world *world);

ls_instant sim_instant(const sim_world *world);
ls_relay_counters sim_counters(const sim_world *world);

ls_path sim_path_of(const sim_player *player);
ls_path sim_stranger(uint32_t number);

/* Straight to the relay, from any address. */
void sim_inject(sim_world *world, const ls_path *from, ls_bytes datagram);

/* Through the player's link. */
void sim_send_up(sim_player *player, ls_bytes datagram);

/* Valid for an hour. */
ls_claims sim_claims(const sim_world *world, const char *room, const char *player);
const char *sim_mint(const sim_world *world, const ls_claims *claims, char token[LOCKSTEP_TOKEN_MAX + 1]);

/* ---- player.c ---- */

/* A client on a perfect link that reports ready. */
sim_player *sim_join_with(sim_world *world, lockstep_client_options options);
sim_player *sim_join(sim_world *world, const char *room, const char *name);
sim_player *sim_watch(sim_world *world, const char *room, const char *name);
lockstep_client_options sim_options(const char *room, const char *name);

/* Fills the room with players named p0, p1 and so on, in seat order, and runs until all have the start. */
void sim_fill(sim_world *world, const ls_room_settings *room, uint64_t delay_ns, sim_player **players);

/* Both directions. */
void sim_set_link(sim_player *player, uint64_t delay_ns, double loss);
void sim_set_down(sim_player *player, bool down);

/* Sends an input now, and adds it to the end of world->inputs. */
lockstep_status sim_send(sim_player *player, uint32_t size);
size_t sim_input_count(const sim_world *world);
sim_input *sim_input_at(const sim_world *world, size_t index);

/* After a direct call on the client, or a change to the player's habits. */
void sim_wake(sim_player *player);
void sim_deliver_down(sim_player *player, ls_bytes datagram);

/* The process dies without a word. */
void sim_kill(sim_player *player);
void sim_player_free(sim_player *player);

uint32_t sim_frames(const sim_player *player);
uint64_t sim_frame_time(const sim_player *player, uint32_t frame);
const lockstep_stats *sim_stats(const sim_player *player);

/* Stops its inputs, and runs until none is waiting. */
void sim_drain(sim_player *player, uint64_t limit_ns);

/* ---- contract.c ---- */

#define SIM_STEER_SIZE 13 /* marks the slot's values; no other input has this size */

typedef struct sim_event {
    uint32_t frame;
    uint32_t type;
    uint32_t seat;
} sim_event;

struct sim_history {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t seed;
    uint64_t start_hash;
    ls_room_settings settings;
    ls_buffer frame_hashes;
    ls_buffer events; /* sim_event */
    uint8_t seat_states[LOCKSTEP_SEATS_MAX];
    bool ended;
};

uint32_t sim_label_of(size_t input_index);
void sim_fill_input(size_t input_index, uint8_t *data, size_t size);

void sim_check_start(sim_player *player, const lockstep_match *match);
void sim_check_frame(sim_player *player, const lockstep_frame *frame);
void sim_check_end(sim_player *player);
void sim_check_fate(sim_player *player, uint64_t sequence, lockstep_fate fate);
void sim_check_datagram(sim_player *player, bool upward, ls_bytes datagram);
void sim_check_all_accounted_for(sim_world *world);
void sim_history_free(sim_history *history);

/* The match's events as text, such as "disconnected:1 reconnected:1". Static. */
const char *sim_events_text(const sim_player *player);

#endif

/* The real relay and real clients on simulated time, over a seeded network and disk. Every run is held to the
 * contract (contract.h), and a failure names its seed. */
#ifndef TESTS_SIM_WORLD_H
#define TESTS_SIM_WORLD_H

#include "base/seeded.h"
#include "base/timers.h"
#include "crypto/relay_key.h"
#include "crypto/token.h"
#include "relay/shard.h"
#include "sim/cluster.h"
#include "sim/contract.h"
#include "sim/disk.h"
#include "sim/game.h"
#include "sim/operator.h"
#include "sim/pipe.h"
#include "sim/ticks.h"
#include "testing.h"

/* 1 in the conformance suite, where the clients are those of another language. */
#ifndef THROUGH_DRIVER
#define THROUGH_DRIVER 0
#endif

#define SIM_ROOMS_MAX 8
#define SIM_PLAYERS_MAX 2400
#define SIM_QUEUE "arena"
#define SIM_HOST_METADATA "the host's choice"
#define SIM_UNIX_START_S UINT64_C(1800000000)

#define SIM_CHECK(world, condition) ((condition) ? (void)0 : sim_fail(world, __FILE__, __LINE__, #condition))

/* An input that a client accepted. */
typedef struct sim_input {
    sim_player *player;
    uint64_t sequence;
    uint32_t size;
    uint32_t aim;      /* 0 if it has none */
    uint32_t value;    /* of a tick's input */
    uint32_t earliest; /* the frame that it cannot come before, by its aim */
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
    uint32_t stale_ports;   /* datagrams from its first so many ports vanish, as behind a stale NAT entry */
    bool hoards;            /* takes no frames */
    bool gets_no_relay_key; /* as from a relay that has none */
    const uint8_t *address; /* 16 bytes in place of its own, which others may share */
    /* Sees each datagram before the link does; false drops it. */
    bool (*tap)(sim_player *player, bool upward, ls_bytes datagram);
    void *tap_context;
    sim_node *door; /* in a cluster, where its first datagrams go; NULL for any relay */
    sim_game game;
    sim_ticks ticks;

    sim_world *world;
    lockstep_client *client; /* NULL once killed */
    ls_name room;
    ls_name name;
    ls_credential credential; /* its first */
    bool searches;            /* `room` is then empty until its lobby is known */
    lockstep_search_kind search_kind;
    uint32_t guest; /* this and the next are the scenario's */
    bool wants_rematch;
    bool is_pinned;
    bool was_offered_no_key;
    bool was_offered_another_key;
    bool is_referee;
    bool takes_snapshots;
    ls_timer timer;
    uint32_t index;
    uint32_t door_generation;
    uint32_t network;   /* with the client's path generation, its address */
    uint32_t websocket; /* the number of the one that it uses, or 0 on UDP */
    ls_buffer inbox;    /* datagrams that wait for it to run */
    uint64_t clock_offset_ns;
    uint64_t next_input_ns;
    uint64_t next_steer_ns;
    uint64_t steered_ns;       /* when it last set the slot */
    uint64_t steer_applied_ns; /* when it had set the last value seen in a frame */
    uint32_t steer_frame;
    uint32_t steers_applied;
    size_t fate_cursor;
    uint64_t last_packet[2]; /* connection and number, each way */
    uint64_t last_arrival_ns[2];
    ls_buffer nonces;     /* contract.c's */
    uint64_t result_hash; /* of the first that it reported; 0 if none */

    bool joined;
    uint32_t moves; /* to another lobby */
    ls_name code;
    int32_t seat;
    char ticket[LOCKSTEP_TICKET_SIZE]; /* from joining on */
    sim_history *history;              /* from the start on */
    ls_buffer frame_times; /* uint64_t: when it took each frame; 0 for those that a snapshot skipped */
    uint32_t reconnects;
    bool reconnecting;
    uint32_t end_cause;
    const lockstep_match *match; /* both live as long as the client */
    const lockstep_end *end;
    bool closed;
    lockstep_reason reason;
    char detail[LS_DETAIL_MAX + 1];
    uint64_t closed_ns;
};

struct sim_world {
    uint64_t seed;
    bool traces;
    uint64_t random;
    uint64_t now_ns;
    uint64_t start_ns;
    int64_t clock_error_ns;  /* of the server's wall clock */
    uint64_t clock_gains_ns; /* the sum of its jumps ahead */
    uint64_t misdated_ns;    /* the same at the last start: a restore has only that clock to date frames by */
    ls_timers timers;
    ls_buffer spare_flights;

    ls_room_settings rooms[SIM_ROOMS_MAX];
    ls_relay_settings settings;
    ls_secrets secrets;
    ls_key_pair relay_key; /* of the first ticket secret */
    char relay_key_text[LS_RELAY_KEY_TEXT_SIZE];
    ls_shard *relay;      /* NULL while the server is down */
    sim_cluster *cluster; /* NULL with a single relay */
    ls_timer relay_timer;
    uint64_t stalled_until_ns;
    ls_buffer relay_inbox;
    sim_disk disk;
    uint64_t acknowledge_latency_ns; /* from a settled match until its acknowledgement; not 0 */
    uint64_t acknowledge_ns;         /* the next of those */
    uint32_t notices[LS_NOTICE_COUNT];
    char notice_details[LS_NOTICE_COUNT][LS_DETAIL_MAX + 1]; /* the last of each type */
    uint64_t bytes_to_strangers;                             /* sent to addresses that no player has */
    uint8_t last_to_stranger[LOCKSTEP_DATAGRAM_MAX];
    bool has_true_labels; /* as a game gives them, so late ones are late; inputs then have 4 bytes at least */
    const ls_buffer
        *play;      /* if set, inputs are its values padded to 8 bytes, and seats go in order of joining */
    bool snapshots; /* the option of players who join from now on */
    bool has_lacked_memory; /* an allocation has failed */
    bool in_product;        /* the product's code is running, not the simulator's */

    sim_player *players[SIM_PLAYERS_MAX];
    uint32_t player_count;
    uint32_t websockets; /* opened so far */
    ls_buffer inputs;    /* sim_input */
    ls_buffer histories; /* sim_history * */
    ls_buffer ledgers;   /* sim_ledger * */
    ls_buffer promises;  /* contract_operator.c's */
    bool is_draining;
};

static inline bool sim_has_dead_frames(const sim_world *world) {
    return world->cluster && world->cluster->has_dead_frames;
}

/* ---- world.c ---- */

sim_world *sim_create(uint64_t seed);

/* Checks what can only be checked at the end. */
void sim_destroy(sim_world *world);

_Noreturn void sim_fail(const sim_world *world, const char *file, int line, const char *condition);

/* Prints a line, with SIM_TRACE set. */
LS_PRINTF(2, 3) void sim_trace(const sim_world *world, const char *format, ...);

/* An open room, to be adjusted before anybody joins. */
ls_room_settings *sim_add_room(sim_world *world, const char *name, uint32_t players, uint32_t tick_rate);

void sim_run(sim_world *world, uint64_t duration_ns);

/* Fires the next timer, of which there must be one. */
void sim_step(sim_world *world);

/* Runs in small steps until the condition holds, and fails if that takes too long. */
#define SIM_RUN_UNTIL(world, condition, limit_ns)                                                            \
    for (uint64_t until_ns = (world)->now_ns + (limit_ns); !(condition); sim_run(world, LS_MS)) {            \
        (world)->now_ns < until_ns ? (void)0 : sim_fail(world, __FILE__, __LINE__, "in time: " #condition);  \
    }

/* The server's process is frozen; datagrams wait for it. */
void sim_stall(sim_world *world, uint64_t duration_ns);

/* The server's wall clock is set, either way. */
void sim_shift_clock(sim_world *world, int64_t by_ns);

/* A crash keeps some of the disk's jobs, a power cut also loses unsynced bytes, and a stop first flushes. A
 * start restores from the disk.
 * A kill is a crash that the contract can follow. If the disk was behind, a lone player may have seen frames
 * that the match would go on without, so the machine is then rebooted too, which interrupts every match. */
void sim_crash_server(sim_world *world);
void sim_kill_server(sim_world *world);
void sim_cut_power(sim_world *world);
void sim_stop_server(sim_world *world);
void sim_start_server(sim_world *world);

/* Runs until the files hold all that is logged so far. False if the disk does not get there in time. */
bool sim_flush(sim_world *world);

/* A kill, and a start at once. */
void sim_restart_server(sim_world *world);

/* After a direct call on the relay, or when the disk has news for it. */
void sim_wake_server(sim_world *world);

ls_instant sim_instant(const sim_world *world);
ls_relay_counters sim_counters(const sim_world *world);

ls_path sim_path_of(const sim_player *player);
ls_path sim_stranger(uint32_t number);

/* Straight to the relay, from any address. */
void sim_inject(sim_world *world, const ls_path *from, ls_bytes datagram);

/* Through the player's link. */
void sim_send_up(sim_player *player, ls_bytes datagram);

/* A relay's datagram, and its notice. */
void sim_send_down(sim_world *world, const ls_path *path, ls_bytes datagram);
void sim_note_notice(sim_world *world, const ls_notice *notice);

/* Valid for an hour, and without a time of issue. */
ls_claims sim_claims(const sim_world *world, const char *room, const char *player);
const char *sim_mint(const sim_world *world, const ls_claims *claims, char token[LOCKSTEP_TOKEN_MAX + 1]);

/* ---- joining.c ---- */

/* A client on a perfect link that reports ready. */
sim_player *sim_join_with(sim_world *world, lockstep_client_options options);
sim_player *sim_search_with(sim_world *world, lockstep_client_options options, const lockstep_search *search);
sim_player *sim_join(sim_world *world, const char *room, const char *name);
sim_player *sim_watch(sim_world *world, const char *room, const char *name);
lockstep_client_options sim_options(const char *room, const char *name);

/* These have the option `snapshots` if world->snapshots is set, as have sim_join(), sim_watch() and
 * sim_fill(). The last is a new process with the ticket of an earlier one, which may be dead. */
sim_player *sim_join_by_token(sim_world *world, ls_claims claims);
sim_player *sim_referee(sim_world *world, const char *room);
sim_player *sim_return(const sim_player *earlier);

/* Runs until it has joined. Returns it. */
sim_player *sim_joined(sim_player *player);

/* Fills the room with players named p0, p1 and so on, in seat order, and runs until all have the start. */
void sim_fill(sim_world *world, const ls_room_settings *room, uint64_t delay_ns, sim_player **players);

/* ---- searching.c ---- */

/* An open pattern with the queue SIM_QUEUE. */
ls_room_settings *sim_add_queue(sim_world *world, uint32_t players);

/* The search points to `identity`, which it fills. */
lockstep_search sim_search_of(lockstep_search_kind kind, uint32_t guest, ls_name identity);

/* Guest 1 is named g1. The text is the code for a search by code, and otherwise the attributes. */
sim_player *sim_search(sim_world *world, lockstep_search_kind kind, uint32_t guest, const char *text);

/* Runs until the player is in a lobby. */
const lockstep_lobby *sim_lobby(sim_player *player);

void sim_check_lobby(sim_player *player);
void sim_check_teams(const sim_world *world, const ls_room_settings *settings, const lockstep_match *match);

/* ---- player.c ---- */

void sim_player_start(sim_player *player);

/* Once joined. A voice is a seat, or LOCKSTEP_SEAT_REFEREE. */
bool sim_is_spectator(const sim_player *player);
uint32_t sim_voice_of(const sim_player *player);

/* Each asks, and wakes the player. */
lockstep_status sim_pause(sim_player *player);
lockstep_status sim_resume(sim_player *player);
lockstep_status sim_set_speed(sim_player *player, uint32_t thousandths);
lockstep_status sim_kick(sim_player *player, uint32_t seat);

/* Runs until it has closed, which must be for this reason and in time. */
#define SIM_EXPECT_CLOSE(player, expected, limit_ns)                                                         \
    do {                                                                                                     \
        const sim_player *closing = (player);                                                                \
        SIM_RUN_UNTIL(closing->world, closing->closed, limit_ns)                                             \
        assert_string_equal(lockstep_reason_name(closing->reason), lockstep_reason_name(expected));          \
    } while (0)

/* Both directions. */
void sim_set_link(sim_player *player, uint64_t delay_ns, double loss);
void sim_set_down(sim_player *player, bool down);

/* Moves to a new WebSocket, whose link keeps the order and doubles nothing, or back to UDP. What is on its
 * way in the old WebSocket is lost. */
void sim_set_path(sim_player *player, lockstep_path_kind path);

/* Sends an input now, and adds it to the end of world->inputs. */
lockstep_status sim_send(sim_player *player, uint32_t size);
lockstep_status sim_send_at(sim_player *player, uint32_t aim, uint32_t size); /* needs true labels */
lockstep_status sim_send_input(sim_player *player, sim_input input, uint32_t label, const uint8_t *data);
size_t sim_input_count(const sim_world *world);
sim_input *sim_input_at(const sim_world *world, size_t index);

/* After a direct call on the client, or a change to the player's habits. */
void sim_wake(sim_player *player);
void sim_deliver_down(sim_player *player, ls_bytes datagram);

/* The process dies without a word. */
void sim_kill(sim_player *player);
void sim_player_free(sim_player *player);

/* Hands a frame to the contract and to the game. */
void sim_take_frame(sim_player *player, const lockstep_frame *frame);

/* The number of the next frame that it takes, and moving that by a snapshot. */
uint32_t sim_frames(const sim_player *player);
void sim_jump(sim_player *player, uint32_t next_frame);

/* The longest that it waited for a frame, from `first` on. */
uint64_t sim_longest_gap(const sim_player *player, uint32_t first);
uint64_t sim_frame_time(const sim_player *player, uint32_t frame);
const lockstep_stats *sim_stats(const sim_player *player);

/* Stops its inputs, and runs until none is waiting. */
void sim_drain(sim_player *player, uint64_t limit_ns);

#endif
